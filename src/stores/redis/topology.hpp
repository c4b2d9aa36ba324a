#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <set>

#include "stores/redis/durability.hpp"
#include "stores/redis/slot_map.hpp"

namespace splitkey::detail::redis {

/// The result of the latest search for the primaries.
struct Routing {
  /// If not `done`, no request may be sent, and `map` is the last valid one.
  Status status = Status::done;
  std::string error = {};
  std::shared_ptr<const SlotMap> map = {};
};

/// Finds the primaries: from the slot map of a cluster, or among the hosts of the URL. It searches
/// again every few seconds of use, and sooner after any sign that the result is wrong.
class Topology {
 public:
  /// Retries transient errors until `timeout`. Throws `StoreError` if it finds no primary.
  Topology(const Settings& settings, Network& network, DurabilityMonitor& durability,
           std::chrono::milliseconds timeout);

  /// Searches first if that is due.
  Routing get_routing(Clock::time_point deadline);
  /// The last valid map.
  std::shared_ptr<const SlotMap> known();
  /// Makes a refresh due, at once if the caller is about to place rows and soon otherwise.
  void doubt(bool urgent = false);

 private:
  [[nodiscard]] Routing find_primaries(const std::vector<Address>& candidates,
                                       Clock::time_point deadline);
  [[nodiscard]] Routing find_standalone_primary(NodeStatuses hosts, bool has_primary);
  void refresh(Clock::time_point deadline);

  const Settings& settings_;
  Network& network_;
  DurabilityMonitor& durability_;

  std::atomic<bool> is_cluster_ = false;

  std::mutex mutex_;  // for the next four
  Routing routing_;
  Clock::time_point refreshed_;
  Clock::time_point due_;
  Clock::time_point usable_until_;  // after this, callers wait for a refresh in progress

  std::timed_mutex refreshing_;     // for the next two
  std::set<Address> silent_hosts_;  // that did not reply to the last probe
  std::size_t turn_ = 0;
};

}  // namespace splitkey::detail::redis
