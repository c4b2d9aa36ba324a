#include "stores/open_store.hpp"

#include <fmt/format.h>

#include <string>

#include "base/backoff.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"
#include "stores/embedded/embedded_store.hpp"
#include "stores/url.hpp"

#if SPLITKEY_ROCKSDB
#include "stores/rocks/rocks_table.hpp"
#endif
#if SPLITKEY_REDIS
#include "stores/redis/redis_store.hpp"
#endif
#if SPLITKEY_DYNAMODB
#include "stores/dynamo/dynamo_store.hpp"
#endif

namespace splitkey::detail {
namespace {

double hot_rate(std::string_view text) {
  const std::uint64_t rate = to_number(text).value_or(0);
  if (rate == 0 && text != "off")
    throw InvalidArgument("the URL's hot must be writes a second, or off");
  return static_cast<double>(rate);
}

[[maybe_unused]] InvalidArgument left_out(const char* store, const char* option) {
  return InvalidArgument{fmt::format(
      "this splitkey was built without {}; build it with the CMake option -D{}=ON", store, option)};
}

// Takes the options that every server has.
[[maybe_unused]] Url server_url(std::string_view text, StoreSettings& settings, const char* hot) {
  Url url(text);
  settings.timeout = url.take_duration("timeout").value_or(settings.timeout);
  settings.hot = hot_rate(url.take("hot").value_or(hot));
  return url;
}

// Throws `StoreError` unless the row `!format` can be read and names no later format.
[[maybe_unused]] void check_format(Store& store, Backoff& backoff) {
  const Request request{"!format", step::ReadFields{}};
  Reply reply;
  do {
    reply = std::move(store.run({&request, 1}, backoff.left()).front());
  } while (is_transient_while_connecting(reply.status) &&
           backoff.wait_for_retry(reply.status == Status::over_quota));
  if (!reply.answered()) throw StoreError("cannot check the store's format: " + reply.error);
  if (!reply.header.directory.empty()) {
    throw StoreError("the store has format " + quote(reply.header.directory) +
                     ", which needs a newer splitkey");
  }
}

[[maybe_unused]] std::string parse_database_path(std::string_view url) {
  std::string_view path = url.substr(url.find(':') + 1);
  if (path.starts_with("//")) path.remove_prefix(2);
  if (path.empty()) throw InvalidArgument("the URL names no directory; write rocksdb:PATH");
  return std::string(path);
}

// A path may have any character, so the embedded stores take only this one option.
std::string_view take_embedded_options(std::string_view url, StoreSettings& settings) {
  const std::size_t option = url.rfind("?hot=");
  if (option == std::string_view::npos ||
      !(url.starts_with("memory:") || url.starts_with("rocksdb:")))
    return url;
  settings.hot = hot_rate(url.substr(option + 5));
  return url.substr(0, option);
}

std::shared_ptr<Store> open_rocksdb([[maybe_unused]] std::string_view url,
                                    [[maybe_unused]] Access access) {
#if SPLITKEY_ROCKSDB
  return std::make_shared<EmbeddedStore>(open_rocks_table(parse_database_path(url), access));
#else
  throw left_out("RocksDB", "SPLITKEY_ROCKSDB");
#endif
}

std::shared_ptr<Store> open_redis([[maybe_unused]] std::string_view text,
                                  [[maybe_unused]] StoreSettings& settings) {
#if SPLITKEY_REDIS
  Url url = server_url(text, settings, "2000");
  redis::Settings own(url);
  url.expect_no_more();
  Backoff backoff(settings.timeout);
  auto store = std::make_shared<redis::RedisStore>(std::move(own), settings.timeout);
  check_format(*store, backoff);
  return store;
#else
  throw left_out("Valkey and Redis", "SPLITKEY_REDIS");
#endif
}

std::shared_ptr<Store> open_dynamodb([[maybe_unused]] std::string_view text,
                                     [[maybe_unused]] StoreSettings& settings) {
#if SPLITKEY_DYNAMODB
  Url url = server_url(text, settings, "500");
  dynamo::Settings own(url, settings.credentials);
  url.expect_no_more();
  auto store = std::make_shared<dynamo::DynamoStore>(std::move(own), settings.timeout);
  if (settings.make_table) store->make_table();
  Backoff backoff(settings.timeout);
  check_format(*store, backoff);
  return store;
#else
  throw left_out("DynamoDB", "SPLITKEY_DYNAMODB");
#endif
}

}  // namespace

std::shared_ptr<Store> open_store(std::string_view url, StoreSettings& settings) {
  url = take_embedded_options(url, settings);
  if (url == "memory:") return std::make_shared<EmbeddedStore>();
  if (url.starts_with("rocksdb:")) return open_rocksdb(url, settings.access);
  if (url.starts_with("dynamodb:")) return open_dynamodb(url, settings);
  for (const char* scheme : {"redis:", "rediss:", "valkey:", "valkeys:"}) {
    if (url.starts_with(scheme)) return open_redis(url, settings);
  }
  throw InvalidArgument(
      "a store's URL begins with rocksdb:, memory:, redis://, rediss://, valkey:// or dynamodb://");
}

std::optional<std::string> recover_store(std::string_view url) {
  if (!url.starts_with("rocksdb:")) throw InvalidArgument("only a rocksdb: store can be recovered");
#if SPLITKEY_ROCKSDB
  StoreSettings settings;
  return recover_rocks_table(parse_database_path(take_embedded_options(url, settings)));
#else
  throw left_out("RocksDB", "SPLITKEY_ROCKSDB");
#endif
}

}  // namespace splitkey::detail
