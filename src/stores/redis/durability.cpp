#include "stores/redis/durability.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "splitkey/algebra/quote.hpp"
#include "stores/redis/cluster_nodes.hpp"

namespace splitkey::detail::redis {
namespace {

constexpr std::chrono::seconds kPolicyLifetime{2};
constexpr std::chrono::milliseconds kUnstablePolicyLifetime{50};
// A replica that has disconnected may be about to return, or may have been promoted.
constexpr std::chrono::seconds kReplicaGracePeriod{10};

constexpr const char* kRelaxedAdvice =
    "or add ?durability=relaxed to the URL to accept that a failure can lose acknowledged writes";

// Uses the primary's own view of the cluster. A primary that has been deposed and has not yet
// learned of it still lists its successor as a replica there.
ReplicaCounts count_cluster_replicas(const NodeStatus& node) {
  const std::vector<ClusterNode> cluster = parse_cluster_nodes(node.cluster_nodes.value());
  const auto self = std::ranges::find_if(cluster, &ClusterNode::is_self);
  ReplicaCounts counts;
  std::size_t live_count = 0;
  for (const ClusterNode& other : cluster) {
    if (self == cluster.end() || other.primary_id != self->id) continue;
    counts.has_replicas = true;
    if (!other.is_failed) ++live_count;
  }
  // INFO also lists clients that only imitate a replica, such as a backup tool.
  counts.healthy_count = std::max(std::min(live_count, node.responsive_replica_count),
                                  live_count - std::min(live_count, node.syncing_replica_count));
  return counts;
}

WritePolicy choose_unreplicated_policy(const std::string& name, const NodeStatus& node) {
  if (!node.unsafe_setting.empty()) {
    // Just after a failover, the other replicas have yet to follow the new primary.
    return {node.was_promoted ? Status::unsent : Status::failed,
            fmt::format("{} has no replica and has `{}`, so a crash could lose a write; set "
                        "`appendonly yes` and `appendfsync always`, or add a replica, {}",
                        name, node.unsafe_setting, kRelaxedAdvice)};
  }
  if (node.is_starting_persistence)
    return {Status::unsent, name + " has not finished writing its first append-only file"};
  return {};
}

WritePolicy choose_policy(const std::string& name, const NodeStatus& node,
                          const ReplicaCounts& replicas, const Settings& settings) {
  const std::size_t responsive_count = node.responsive_replica_count;
  const std::size_t min_count = settings.replicas.value_or(0);
  // If INFO is denied, the replicas cannot be counted, and WAIT decides.
  if (min_count > responsive_count && !node.replication_id.empty()) {
    return {Status::unsent, fmt::format("{} has {} healthy replicas, and the URL has replicas={}",
                                        name, responsive_count, min_count)};
  }
  if (settings.is_relaxed) {
    if (settings.replicas) return {.replica_count = min_count};
    return {.replica_count = std::min<std::size_t>(responsive_count, 1), .is_best_effort = true};
  }
  if (!replicas.has_replicas && min_count == 0) return choose_unreplicated_policy(name, node);
  if (settings.replicas == 0U) return {};
  if (responsive_count == 0 || replicas.healthy_count + min_count == 0) {
    return {Status::unsent,
            fmt::format("{} has no healthy replica, so a failover could lose a write; restore a "
                        "replica, {}",
                        name, kRelaxedAdvice)};
  }
  if (responsive_count < replicas.healthy_count) {
    return {Status::unsent,
            fmt::format("only {} of the {} replicas of {} respond, and the others have not yet "
                        "timed out",
                        responsive_count, replicas.healthy_count, name)};
  }
  return {.replica_count = std::max(replicas.healthy_count, min_count)};
}

}  // namespace

std::map<Address, WritePolicy> DurabilityMonitor::get_policies(const std::set<Address>& primaries,
                                                               Clock::time_point deadline) {
  std::map<Address, WritePolicy> policies;
  std::set<Address> expired;
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  for (const Address& primary : primaries) {
    PrimaryState& state = primaries_[primary];
    if (now < state.policy_expiry) {
      policies.emplace(primary, state.policy);
      continue;
    }
    expired.insert(primary);
    // Under steady load, one thread probes while the others use the previous policy.
    if (now - state.policy_expiry < kUnstablePolicyLifetime)
      state.policy_expiry = now + kUnstablePolicyLifetime;
  }
  lock.unlock();
  for (const auto& [primary, node] : probe_nodes(network_, settings_, expired, deadline))
    policies.emplace(primary, update_policy(primary, node));
  return policies;
}

ReplicaCounts DurabilityMonitor::track_replicas(PrimaryState& state, const NodeStatus& node,
                                                const OtherHosts& other_hosts) {
  const std::size_t count =
      std::max(node.responsive_replica_count, other_hosts.linked_replica_count);
  if (count < state.recent_replica_count && !state.grace_period_end)
    state.grace_period_end = Clock::now() + kReplicaGracePeriod;
  if (count >= state.recent_replica_count || Clock::now() >= state.grace_period_end) {
    state.recent_replica_count = count;
    state.grace_period_end.reset();
  }
  state.has_had_replicas |= node.has_replicas || other_hosts.exist;
  return {state.has_had_replicas, state.recent_replica_count};
}

WritePolicy DurabilityMonitor::update_policy(const Address& primary, const NodeStatus& node,
                                             const OtherHosts& other_hosts) {
  const std::scoped_lock lock(mutex_);
  PrimaryState& state = primaries_[primary];
  if (!node.is_ok()) {
    state.policy = {node.status, node.error};
  } else if (node.is_replica) {
    state.policy = {Status::unsent, printable(primary) + " has become a replica"};
  } else {
    const ReplicaCounts replicas = node.cluster_nodes ? count_cluster_replicas(node)
                                                      : track_replicas(state, node, other_hosts);
    state.policy = choose_policy(printable(primary), node, replicas, settings_);
  }
  state.policy_expiry = {};  // a rejection must end as soon as the server is reconfigured
  if (state.policy.status != Status::failed) {
    const bool is_stable = state.policy.status == Status::done && node.syncing_replica_count == 0;
    state.policy_expiry = Clock::now() + (is_stable ? kPolicyLifetime : kUnstablePolicyLifetime);
  }
  return state.policy;
}

void DurabilityMonitor::invalidate_policy(const Address& primary) {
  const std::scoped_lock lock(mutex_);
  primaries_[primary].policy_expiry = {};
}

}  // namespace splitkey::detail::redis
