#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "splitkey/splitkey.hpp"
#include "support/redis.hpp"

namespace splitkey::bench {

/// Benchmarks use servers that do not sync, since the disk would hide the difference between
/// splitkey and a plain command. Such a server needs this URL option.
inline constexpr const char* kRelaxed = "?durability=relaxed";

/// One server, with a splitkey client and plain hiredis connections.
struct RedisFixture {
  explicit RedisFixture(std::size_t connection_count = 1,
                        const test::Words& server_options = test::make_stock_options())
      : server(server_options) {
    for (std::size_t i = 0; i < connection_count; ++i) connections.push_back(server.connection());
  }

  /// Sends `count` commands in pipelines of 1,000, with the numbers from `first` in place of %d.
  /// Returns the last reply as a number.
  std::int64_t run_commands(const char* command, int first = 0, int count = 1,
                            std::size_t connection_index = 0) const {
    redisContext* const context = connections[connection_index].get();
    std::int64_t result = 0;
    for (const int end = first + count; first < end; first += 1'000) {
      const int size = std::min(end - first, 1'000);
      for (int i = 0; i < size; ++i) redisAppendCommand(context, command, first + i);
      for (int i = 0; i < size; ++i) {
        void* reply = nullptr;
        if (redisGetReply(context, &reply) != REDIS_OK) throw StoreError(context->errstr);
        const auto& fields = *static_cast<redisReply*>(reply);
        result = fields.type == REDIS_REPLY_STRING ? std::stoll(fields.str) : fields.integer;
        freeReplyObject(reply);
      }
    }
    return result;
  }

  void add_to_baseline(std::int64_t amount) const {
    run_commands("INCRBY baseline %d", static_cast<int>(amount));
  }
  [[nodiscard]] std::int64_t read_baseline() const { return run_commands("GET baseline"); }

  [[nodiscard]] double get_cpu_seconds() const {
    return server.info("used_cpu_user") + server.info("used_cpu_sys");
  }

  test::RedisServer server;
  std::string url = server.url() + kRelaxed;
  Client client = connect(url);
  Key<Counter> likes = client.key<Counter>("likes");
  std::vector<std::shared_ptr<redisContext>> connections;
};

}  // namespace splitkey::bench
