#include "stores/redis/topology.hpp"

#include <algorithm>
#include <utility>

#include "base/backoff.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail::redis {
namespace {

constexpr std::chrono::seconds kMapLasts{2};
constexpr std::chrono::milliseconds kBetweenRefreshes{50};

// Joins the reasons why none of `hosts` can be used. The failure is transient if any of them is.
Routing describe_failure(const NodeStatuses& hosts) {
  Routing failure{Status::unreachable};
  for (const auto& [address, node] : hosts) {
    if (!failure.error.empty()) failure.error += "; ";
    failure.error += node.is_ok()
                         ? printable(address) + " is a replica; name its primary in the URL"
                         : node.error;
    // With several hosts and no primary, a failover may be in progress.
    if (node.is_ok() ? hosts.size() > 1 : node.status == Status::unsent) {
      failure.status = Status::unsent;
    } else if (node.status == Status::failed && failure.status != Status::unsent) {
      failure.status = Status::failed;
    }
  }
  return failure;
}

}  // namespace

Topology::Topology(const Settings& settings, Network& network, DurabilityMonitor& durability,
                   std::chrono::milliseconds timeout)
    : settings_(settings), network_(network), durability_(durability) {
  Backoff backoff(timeout);
  do {
    refresh(Clock::now() + backoff.left());
  } while (is_transient_while_connecting(routing_.status) && backoff.wait_for_retry());
  if (!routing_.map) throw StoreError(routing_.error);
}

Routing Topology::find_primaries(const std::vector<Address>& candidates,
                                 Clock::time_point deadline) {
  NodeStatuses probed;
  for (const Address& address : candidates) {
    if (probed.contains(address) || (!probed.empty() && Clock::now() >= deadline)) continue;
    probed.merge(probe_nodes(network_, settings_, {address}, deadline));
    NodeStatus& node = probed.at(address);
    if (!node.is_ok()) continue;
    is_cluster_ = node.cluster_nodes.has_value();
    if (!is_cluster_) {
      const bool has_primary = !node.is_replica;
      return find_standalone_primary(std::move(probed), has_primary);
    }
    auto map = std::make_shared<SlotMap>(*node.cluster_nodes, address, settings_.tls);
    if (map->get_shard_count() > 0) return {.map = std::move(map)};
    node = {Status::unsent, printable(address) + " is in a cluster that serves no slots"};
  }
  return describe_failure(probed);
}

// Probes the rest of the URL's hosts, since a deposed primary still reports that it is one.
Routing Topology::find_standalone_primary(NodeStatuses hosts, bool has_primary) {
  std::set<Address> responsive;
  std::set<Address> silent;
  for (const Address& seed : settings_.seeds) {
    if (hosts.contains(seed)) continue;
    (has_primary && silent_hosts_.contains(seed) ? silent : responsive).insert(seed);
  }
  // A second primary must have time to reply, whatever the caller's deadline. But a host that stays
  // down must not delay a caller by `connect_timeout` at every refresh.
  hosts.merge(probe_nodes(network_, settings_, responsive, Clock::time_point::max()));
  hosts.merge(probe_nodes(network_, settings_, silent, Clock::now() + kMinProbeTimeout));
  silent_hosts_.clear();
  for (const auto& [address, node] : hosts) {
    if (node.status == Status::failed) return {node.status, node.error};
    if (!node.is_ok()) silent_hosts_.insert(address);
  }
  const auto primary = std::ranges::find_if(
      hosts, [](const auto& host) { return host.second.is_ok() && !host.second.is_replica; });
  if (primary == hosts.end()) return describe_failure(hosts);

  OtherHosts other_hosts;
  std::set<std::string_view> run_ids{primary->second.run_id};  // two names can be one server
  for (const auto& [address, node] : hosts) {
    if (address == primary->first || (!node.run_id.empty() && !run_ids.insert(node.run_id).second))
      continue;
    other_hosts.exist = true;
    if (node.is_ok() && !node.is_replica) {
      return {Status::unsent, printable(primary->first) + " and " + printable(address) +
                                  " are both primaries; make the outdated one a replica"};
    }
    if (!node.is_linked_replica) continue;
    if (node.replication_id != primary->second.replication_id) {
      return {Status::unsent, printable(address) + " replicates another primary than " +
                                  printable(primary->first) + ", which may be outdated"};
    }
    ++other_hosts.linked_replica_count;
  }
  durability_.update_policy(primary->first, primary->second, other_hosts);
  return {.map = std::make_shared<SlotMap>(primary->first)};
}

void Topology::refresh(Clock::time_point deadline) {
  const std::shared_ptr<const SlotMap> previous = known();
  std::vector<Address> candidates = previous ? previous->nodes() : std::vector<Address>();
  // Each refresh starts with another node of a cluster, so that one which is cut off cannot keep
  // misleading us.
  if (!candidates.empty()) {
    const auto first = static_cast<std::ptrdiff_t>(turn_++ % candidates.size());
    std::ranges::rotate(candidates, candidates.begin() + first);
  }
  candidates.insert(candidates.end(), settings_.seeds.begin(), settings_.seeds.end());
  Routing routing = find_primaries(candidates, deadline);
  if (!routing.map) routing.map = previous;
  // An outdated slot map is safe to use, because the nodes of a cluster redirect requests.
  if (previous && is_cluster_) routing.status = Status::done;

  const std::scoped_lock lock(mutex_);
  routing_ = std::move(routing);
  refreshed_ = Clock::now();
  usable_until_ = refreshed_ + 2 * kMapLasts;
  due_ = refreshed_ + (routing_.status == Status::done ? kMapLasts : kBetweenRefreshes);
}

Routing Topology::get_routing(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now < due_) return routing_;
  // While one thread refreshes, the others use the previous result, unless that is too old.
  const Clock::time_point previous_refresh = refreshed_;
  const bool is_too_old = now >= usable_until_;
  lock.unlock();
  const std::unique_lock refresh_lock(refreshing_, is_too_old ? deadline : now);
  lock.lock();
  if (refresh_lock && refreshed_ == previous_refresh) {
    lock.unlock();
    refresh(deadline - (deadline - Clock::now()) / 2);  // the caller's request needs the rest
    lock.lock();
  }
  return routing_;
}

std::shared_ptr<const SlotMap> Topology::known() {
  const std::scoped_lock lock(mutex_);
  return routing_.map;
}

void Topology::doubt(bool urgent) {
  const std::scoped_lock lock(mutex_);
  // Nodes of a cluster redirect a misrouted request. Another server would answer it wrongly.
  const bool is_unsafe = !is_cluster_ && routing_.status == Status::done;
  if (is_unsafe) usable_until_ = {};
  due_ = std::min(due_, urgent || is_unsafe ? refreshed_ : refreshed_ + kBetweenRefreshes);
}

}  // namespace splitkey::detail::redis
