#pragma once

#include <hiredis/hiredis.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/waiting.hpp"

namespace splitkey::test {

using Words = std::vector<std::string>;

/// The options of a server as it is installed: it keeps acknowledged writes only in memory.
inline Words make_stock_options() { return {"--appendonly", "no", "--appendfsync", "everysec"}; }

/// A server on loopback: the program that $SPLITKEY_REDIS_SERVER names, or redis-server. It syncs
/// every write to its append-only file, unless `options` overrides that.
class RedisServer {
 public:
  explicit RedisServer(const Words& options = {});

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port); }
  [[nodiscard]] std::string url() const { return "redis://" + address(); }
  [[nodiscard]] std::shared_ptr<redisContext> connection() const;

  /// The answer as text, with a line for each element of an array. Empty if there is no server.
  std::string ask(const Words& command) const;
  /// The elements of an answer that is an array.
  [[nodiscard]] Words list(const Words& command) const;
  /// A number from INFO.
  [[nodiscard]] double info(const std::string& field) const;

  /// Makes it a replica of `primary`, and waits until it acknowledges writes.
  void replicate(const RedisServer& primary) const;

  /// With SIGKILL.
  void kill() { process_.reset(); }
  /// Starts it again, on the same port and folder.
  void start();
  void signal(int number) const { process_.value().signal(number); }

  const int port = free_port();
  const int bus_port = free_port();

 private:
  Scratch folder_;
  Words command_;
  std::optional<Process> process_;
};

/// Waits until `replica` acknowledges the writes of `primary`.
void wait_until_replicating(const RedisServer& replica, const RedisServer& primary);

/// A Sentinel that monitors `primary` with a quorum of one.
class RedisSentinel {
 public:
  explicit RedisSentinel(const RedisServer& primary);

  /// Promotes a replica while the primary is running, and waits until Sentinel announces it.
  void fail_over() const;

 private:
  Scratch directory_;
  int port_ = free_port();
  std::optional<Process> process_;
};

/// The first `shards` nodes are primaries. Each later node i is a replica of node i % `shards`.
class RedisCluster {
 public:
  RedisCluster(std::size_t shards, std::size_t replicas_per_shard, const Words& options = {});

  [[nodiscard]] std::string url() const { return nodes[0].url() + ',' + nodes[1].address(); }
  /// The node with this address.
  RedisServer& at(const std::string& address);
  /// Moves a slot, calling `meanwhile` after each step.
  void migrate(int slot, RedisServer& from, RedisServer& to,
               const std::function<void()>& meanwhile);

  std::deque<RedisServer> nodes;
};

}  // namespace splitkey::test
