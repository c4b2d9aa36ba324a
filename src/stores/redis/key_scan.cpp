// SCAN finds every key of one server process. So a pass over all primaries finds every key of a
// slot that stayed in one process. Keys of a slot in migration move only once, from source to
// target, so two consecutive passes find them. The scan repeats until one of these holds for each
// slot.

#include "stores/redis/key_scan.hpp"

#include <algorithm>
#include <bitset>
#include <functional>

#include "base/backoff.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail::redis {
namespace {

/// Where each slot's keys are, according to the primaries themselves.
struct SlotPlacement {
  void add_primary(const Address& address, const NodeStatus& status) {
    primaries.insert(address);
    const std::vector<ClusterNode> cluster =
        status.cluster_nodes
            ? parse_cluster_nodes(*status.cluster_nodes)
            : std::vector{ClusterNode{.is_self = true, .slots = {{0, kSlots - 1}}}};
    const auto self = std::ranges::find_if(cluster, &ClusterNode::is_self);
    if (self == cluster.end()) return;
    const std::hash<std::string> hash;
    const std::string process =
        address + ' ' + status.run_id + ' ' + std::string(self->config_epoch);
    const std::size_t process_hash = hash(process);
    for (const auto [first, last] : self->slots) {
      for (std::size_t slot = first; slot <= last; ++slot) signatures[slot] += process_hash;
    }
    for (const auto [slot, description] : self->migrations) {
      signatures[slot] += hash(process + std::string(description));
      is_migrating[slot] = true;
    }
  }

  std::set<Address> primaries;
  /// Changes with the slot's processes, and with their epochs, which reveal a slot that has left
  /// and returned.
  std::vector<std::size_t> signatures = std::vector<std::size_t>(kSlots);
  std::bitset<kSlots> is_migrating;
};

std::string make_prefix_pattern(std::string_view prefix) {
  std::string pattern;
  for (const char c : prefix) {
    if (std::string_view("*?[]\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern + '*';
}

class KeyScan {
 public:
  KeyScan(Network& network, Topology& topology, const Settings& settings, std::string_view prefix,
          std::chrono::milliseconds timeout)
      : network_(network),
        topology_(topology),
        settings_(settings),
        pattern_(make_prefix_pattern(prefix)),
        timeout_(timeout) {}

  std::vector<std::string> run() && {
    constexpr int kMinPassCount = 4;  // however long each takes
    std::bitset<kSlots> is_complete;
    std::bitset<kSlots> was_stable;
    Backoff backoff(timeout_);
    SlotPlacement before = read_placement();
    for (int pass_count = 1;; ++pass_count) {
      const bool has_finished = scan_primaries(before.primaries);
      SlotPlacement after = read_placement();
      std::bitset<kSlots> is_stable;
      for (std::size_t slot = 0; slot < kSlots; ++slot)
        is_stable[slot] = has_finished && before.signatures[slot] == after.signatures[slot];
      is_complete |= is_stable & (was_stable | ~after.is_migrating);
      if (is_complete.all()) return std::move(keys_);

      if (!backoff.wait_for_retry() && pass_count >= kMinPassCount)
        throw StoreError("listing the keys timed out: slots kept moving between the servers");
      std::ranges::sort(keys_);
      keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());
      was_stable = is_stable;
      before = std::move(after);
    }
  }

 private:
  [[nodiscard]] Clock::time_point get_deadline() const { return Clock::now() + timeout_; }

  static void wait_or_throw(Backoff& backoff, Status status, const std::string& error) {
    if (!worth_retrying(status) || !backoff.wait_for_retry()) throw StoreError(error);
  }

  // Probes the primaries of the map, and any further ones that those know.
  NodeStatuses probe_primaries(const SlotMap& map) {
    NodeStatuses statuses;
    for (std::set<Address> unprobed = map.get_primaries(); !unprobed.empty();) {
      statuses.merge(probe_nodes(network_, settings_, unprobed, get_deadline()));
      for (const Address& address : std::exchange(unprobed, {})) {
        const std::optional<std::string>& nodes = statuses.at(address).cluster_nodes;
        if (!nodes) continue;
        const SlotMap view(*nodes, address, settings_.tls);
        for (const Address& primary : view.get_primaries()) {
          if (!statuses.contains(primary)) unprobed.insert(primary);
        }
      }
    }
    return statuses;
  }

  SlotPlacement read_placement() {
    for (Backoff backoff(timeout_);;) {
      topology_.doubt(true);
      const Routing routing = topology_.get_routing(get_deadline());
      if (routing.status != Status::done) {
        wait_or_throw(backoff, routing.status, routing.error);
        continue;
      }
      const NodeStatuses statuses = probe_primaries(*routing.map);
      const auto failed =
          std::ranges::find_if(statuses, [](const auto& node) { return !node.second.is_ok(); });
      if (failed != statuses.end()) {
        wait_or_throw(backoff, failed->second.status, failed->second.error);
        continue;
      }
      SlotPlacement placement;
      for (const auto& [address, status] : statuses) placement.add_primary(address, status);
      return placement;
    }
  }

  // Returns false if a node stopped being a primary before its scan ended.
  bool scan_primaries(const std::set<Address>& primaries) {
    std::map<Address, std::string> cursors;
    for (const Address& primary : primaries) cursors[primary] = "0";
    for (Backoff backoff(timeout_); !cursors.empty();) {
      Pipelines pipelines;
      for (const auto& [node, cursor] : cursors)
        pipelines[node].add({"SCAN", cursor, "MATCH", pattern_, "COUNT", "2000"});
      network_.exchange(pipelines, get_deadline());
      bool has_failure = false;
      for (const auto& [node, pipeline] : pipelines) {
        const auto [status, error] = get_failure(node, pipeline);
        if (status == Status::done) {
          const auto page = items_of(*pipeline.answers.front());
          for (const redisReply* key : items_of(*page[1])) keys_.emplace_back(text_of(*key));
          cursors[node] = text_of(*page[0]);
          if (cursors[node] == "0") cursors.erase(node);
          continue;
        }
        has_failure = true;
        wait_or_throw(backoff, status, error);
        topology_.doubt();
        if (!topology_.get_routing(get_deadline()).map->get_primaries().contains(node))
          return false;
      }
      if (!has_failure) backoff = Backoff(timeout_);
    }
    return true;
  }

  static std::pair<Status, std::string> get_failure(const Address& node, const Pipeline& pipeline) {
    if (!pipeline.error.empty()) return {pipeline.error_status, pipeline.error};
    const redisReply& reply = *pipeline.answers.front();
    if (items_of(reply).size() == 2) return {Status::done, {}};
    return {is_passing(text_of(reply)) ? Status::unsent : Status::failed,
            printable(node) + " answered SCAN with: " + printable(text_of(reply))};
  }

  Network& network_;
  Topology& topology_;
  const Settings& settings_;
  std::string pattern_;
  std::chrono::milliseconds timeout_;
  std::vector<std::string> keys_;
};

}  // namespace

std::vector<std::string> scan_keys(Network& network, Topology& topology, const Settings& settings,
                                   std::string_view prefix, std::chrono::milliseconds timeout) {
  return KeyScan(network, topology, settings, prefix, timeout).run();
}

}  // namespace splitkey::detail::redis
