#pragma once

#include <chrono>

#include "stores/redis/topology.hpp"
#include "stores/store.hpp"

namespace splitkey::detail::redis {

/// Rows on stock Valkey or Redis, a single server or a cluster.
class RedisStore : public Store {
 public:
  /// Throws `StoreError` if no seed can be used.
  RedisStore(Settings settings, std::chrono::milliseconds timeout);

  std::vector<Reply> run(std::span<const Request> requests,
                         std::chrono::microseconds patience) override;
  std::vector<std::string> scan(std::string_view prefix) override;
  std::size_t count_nodes() override;
  std::string node_of(std::string_view row) override;

 private:
  class Call;

  Settings settings_;
  std::chrono::milliseconds timeout_;
  Network network_;
  DurabilityMonitor durability_;
  Topology topology_;
};

}  // namespace splitkey::detail::redis
