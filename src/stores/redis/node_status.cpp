#include "stores/redis/node_status.hpp"

#include <algorithm>

#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail::redis {
namespace {

// Finds `name=` in an INFO value of the form `name=value,name=value`.
std::string_view find_attribute(std::string_view attributes, std::string_view name) {
  while (!attributes.empty()) {
    std::string_view attribute = cut(attributes, ',');
    if (cut(attribute, '=') == name) return attribute;
  }
  return {};
}

void parse_replicas(std::string_view info, const Settings& settings, NodeStatus& node) {
  // A replica reports once a second. With relaxed durability, each write to a silent one only
  // loses time, so it is excluded sooner.
  const std::uint64_t max_lag_seconds = settings.is_relaxed ? 2 : 5;
  const bool has_written = info_field(info, "master_repl_offset") != "0";
  for (std::size_t index = 0;; ++index) {
    const std::string_view replica = info_field(info, "slave" + std::to_string(index));
    if (replica.empty()) return;
    const bool is_online = find_attribute(replica, "state") == "online";
    node.has_replicas |= is_online;
    // A replica is online from the end of the transfer, but acknowledges nothing while it loads.
    if (!is_online || (has_written && find_attribute(replica, "offset") == "0")) {
      ++node.syncing_replica_count;
    } else if (to_number(find_attribute(replica, "lag")).value_or(0) <= max_lag_seconds) {
      ++node.responsive_replica_count;
    }
  }
}

// `config` is the reply to CONFIG GET, which has no elements if the server hides that command.
void parse_persistence(std::string_view info, const redisReply& config, NodeStatus& node) {
  const auto items = items_of(config);
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    const std::string_view name = text_of(*items[i]);
    const std::string_view value = text_of(*items[i + 1]);
    if ((name == "appendfsync" && value != "always") ||
        (name == "no-appendfsync-on-rewrite" && value == "yes")) {
      node.unsafe_setting = std::string(name) + ' ' + printable(value);
    }
  }
  if (info_field(info, "aof_enabled") != "1") node.unsafe_setting = "appendonly no";
  node.is_starting_persistence = info_field(info, "aof_base_size") == "0" &&
                                 (info_field(info, "aof_rewrite_in_progress") == "1" ||
                                  info_field(info, "aof_rewrite_scheduled") == "1");
}

NodeStatus parse_status(const Address& address, const Pipeline& pipeline,
                        const Settings& settings) {
  if (!pipeline.error.empty()) return {pipeline.error_status, pipeline.error};
  for (const Answer& answer : pipeline.answers) {
    if (is_error(*answer) && is_passing(text_of(*answer)))
      return {Status::unsent, printable(address) + " answered: " + printable(text_of(*answer))};
  }
  const redisReply& cluster_nodes = *pipeline.answers[0];
  const std::string_view info = text_of(*pipeline.answers[1]);
  const auto sentinel_subscribers = items_of(*pipeline.answers[3]);
  if (const std::string error = check_eviction_policy(info, settings); !error.empty())
    return {Status::failed, printable(address) + ' ' + error};

  NodeStatus node;
  if (!is_error(cluster_nodes)) {
    node.cluster_nodes = text_of(cluster_nodes);
  } else if (info_field(info, "cluster_enabled") == "1") {
    return {Status::failed,
            printable(address) + " refused CLUSTER NODES: " + printable(text_of(cluster_nodes))};
  }
  node.run_id = info_field(info, "run_id");
  node.replication_id = info_field(info, "master_replid");
  node.is_replica = info_field(info, "role") == "slave";
  node.is_linked_replica = info_field(info, "master_link_status") == "up";
  node.was_promoted = to_number(info_field(info, "second_repl_offset")).has_value();
  node.has_replicas = sentinel_subscribers.size() == 2 && sentinel_subscribers[1]->integer > 0 &&
                      info_field(info, "repl_backlog_active") == "1";
  parse_replicas(info, settings, node);
  parse_persistence(info, *pipeline.answers[2], node);
  return node;
}

}  // namespace

NodeStatuses probe_nodes(Network& network, const Settings& settings, const std::set<Address>& nodes,
                         Clock::time_point deadline) {
  if (nodes.empty()) return {};
  Pipelines pipelines;
  for (const Address& node : nodes) {
    Pipeline& pipeline = pipelines[node];
    pipeline.add({"CLUSTER", "NODES"});
    pipeline.add({"INFO"});
    pipeline.add({"CONFIG", "GET", "*appendfsync*"});
    pipeline.add({"PUBSUB", "NUMSUB", "__sentinel__:hello"});
  }
  // A probe that the caller's deadline cuts short would hide the real cause of a failure.
  const Clock::time_point now = Clock::now();
  network.exchange(pipelines, std::min(std::max(deadline, now + kMinProbeTimeout),
                                       now + settings.connect_timeout));
  // Sentinel closes the connections of a server that it promotes, which must not look like silence.
  std::set<Address> disconnected;
  for (const auto& [node, pipeline] : pipelines) {
    if (pipeline.met_closed_connection) disconnected.insert(node);
  }
  NodeStatuses statuses = probe_nodes(network, settings, disconnected, deadline);
  for (const auto& [node, pipeline] : pipelines)
    statuses.try_emplace(node, parse_status(node, pipeline, settings));
  return statuses;
}

std::string check_eviction_policy(std::string_view info, const Settings& settings) {
  const std::string_view policy = info_field(info, "maxmemory_policy");
  if (policy.starts_with("allkeys")) {
    return "has maxmemory-policy " + printable(policy) +
           ", which can evict a sub-key and lose its writes; set noeviction or a volatile- policy";
  }
  if (!policy.empty() || settings.is_relaxed) return {};
  return "does not show its maxmemory-policy in INFO, so it may evict sub-keys; allow INFO for "
         "this user, or add ?durability=relaxed to the URL to skip the check";
}

}  // namespace splitkey::detail::redis
