#include "support/test_store.hpp"

#include <cstdlib>

#include "stores/open_store.hpp"
#include "support/dynamo.hpp"
#include "support/redis.hpp"

namespace splitkey::test {

std::string TestStore::fresh_url() const {
  const char* named = std::getenv("SPLITKEY_TEST_STORE");  // NOLINT(concurrency-mt-unsafe)
  const std::string kind = named != nullptr ? named : "memory";
  if (kind == "memory") return "memory:";
  if (kind == "rocksdb") return "rocksdb:" + scratch_.path("db");
  if (kind == "dynamodb") {
    std::string url = DynamoTable().url();
    init(url);
    return url;
  }
  const std::string space = "?namespace=t" + std::to_string(Lane::fresh().id);
  if (kind == "redis") {
    static const RedisServer kServer;
    return kServer.url() + space;
  }
  if (kind == "cluster") {
    static const RedisCluster kCluster(3, 1);
    return kCluster.url() + space;
  }
  throw std::runtime_error("no such kind of store: " + kind);
}

std::shared_ptr<detail::Store> TestStore::store() {
  detail::StoreSettings settings;
  if (!store_) store_ = detail::open_store(url_, settings);
  return store_;
}

}  // namespace splitkey::test
