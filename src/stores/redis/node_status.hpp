#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "stores/redis/network.hpp"

namespace splitkey::detail::redis {

/// What one server reports about itself.
struct NodeStatus {
  /// If not `done`, the server could not be probed, and `error` is the only other valid field.
  Status status = Status::done;
  std::string error = {};

  std::string run_id = {};                        ///< differs after each restart
  std::optional<std::string> cluster_nodes = {};  ///< the reply to CLUSTER NODES, in a cluster
  std::string replication_id = {};

  bool is_replica = false;
  bool is_linked_replica = false;  ///< it is connected to its primary, and synchronized
  bool was_promoted = false;       ///< it has been a replica

  std::size_t responsive_replica_count = 0;  ///< synchronized, and heard from recently
  std::size_t syncing_replica_count = 0;     ///< still receiving or loading their first copy
  /// It has a synchronized replica, or Sentinel monitors it and it recently had one.
  bool has_replicas = false;

  /// The setting that lets a crash lose an acknowledged write. Empty if there is none.
  std::string unsafe_setting = {};
  /// It has been told to write an append-only file, and may not have completed the first one.
  bool is_starting_persistence = false;

  [[nodiscard]] bool is_ok() const { return status == Status::done; }
};

using NodeStatuses = std::map<Address, NodeStatus>;

inline constexpr std::chrono::milliseconds kMinProbeTimeout{250};

/// Asks all `nodes` at once. It waits until `deadline`, but for at least `kMinProbeTimeout` and at
/// most `connect_timeout`.
[[nodiscard]] NodeStatuses probe_nodes(Network& network, const Settings& settings,
                                       const std::set<Address>& nodes, Clock::time_point deadline);

/// Returns why a server whose reply to INFO is `info` may evict rows, or an empty string.
[[nodiscard]] std::string check_eviction_policy(std::string_view info, const Settings& settings);

}  // namespace splitkey::detail::redis
