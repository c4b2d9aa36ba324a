#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "stores/redis/node_status.hpp"

namespace splitkey::detail::redis {

/// What a write to one primary needs in order to be acknowledged.
struct WritePolicy {
  /// If not `done`, the write must not be sent, and this is its status.
  Status status = Status::done;
  std::string error = {};

  std::size_t replica_count = 0;  ///< the acknowledgements to wait for
  bool is_best_effort = false;    ///< the write is acknowledged even if they do not arrive
};

/// The other hosts of a URL that names servers outside a cluster.
struct OtherHosts {
  bool exist = false;
  std::size_t linked_replica_count = 0;
};

/// The replicas of one primary.
struct ReplicaCounts {
  bool has_replicas = false;      ///< healthy or not
  std::size_t healthy_count = 0;  ///< those that a failover could promote
};

/// Keeps each primary's write policy current, so that an acknowledged write survives the failure
/// of any one server. Any number of threads may use it.
class DurabilityMonitor {
 public:
  DurabilityMonitor(const Settings& settings, Network& network)
      : settings_(settings), network_(network) {}

  /// The policy of each of `primaries`. It first probes those whose policy has expired.
  [[nodiscard]] std::map<Address, WritePolicy> get_policies(const std::set<Address>& primaries,
                                                            Clock::time_point deadline);
  /// Derives the policy of `primary` from a status that has just been read.
  WritePolicy update_policy(const Address& primary, const NodeStatus& node,
                            const OtherHosts& other_hosts = {});
  /// Makes the next write to `primary` probe it first.
  void invalidate_policy(const Address& primary);

 private:
  struct PrimaryState {
    WritePolicy policy = {Status::unsent, "the primary has not been probed"};
    Clock::time_point policy_expiry = {};

    // A server outside a cluster does not report a replica that has disconnected.
    bool has_had_replicas = false;
    std::size_t recent_replica_count = 0;
    std::optional<Clock::time_point> grace_period_end = {};
  };

  static ReplicaCounts track_replicas(PrimaryState& state, const NodeStatus& node,
                                      const OtherHosts& other_hosts);

  const Settings& settings_;
  Network& network_;
  std::mutex mutex_;  // for `primaries_`
  std::map<Address, PrimaryState> primaries_;
};

}  // namespace splitkey::detail::redis
