#pragma once

#include <algorithm>
#include <limits>
#include <memory>

#include "routing/row.hpp"
#include "simulation/world.hpp"
#include "stores/store.hpp"

namespace splitkey::simulation {

struct Faults {
  unsigned lost = 0;             ///< percent of requests, and as many of the replies
  unsigned late = 0;             ///< percent of requests that arrive after their sender gave up
  unsigned paused = 0;           ///< percent of calls before which the client stalls
  unsigned invalid_cursors = 0;  ///< percent of cursors that the store no longer accepts
  Micros skew{0};
  /// At this call, only some requests go out, and nothing ever again.
  std::uint64_t crash_at = std::numeric_limits<std::uint64_t>::max();
};

/// One client's clock, and its way to the shared store.
class FaultyLink : public detail::Store, public detail::Environment {
  using Reply = detail::Reply;
  using Status = detail::Status;

 public:
  FaultyLink(World& world, detail::Store& store, const Faults& faults)
      : world_(world), store_(store), faults_(faults) {}

  std::vector<Reply> run(std::span<const detail::Request> requests, Micros /*patience*/) override {
    if (world_.chance(faults_.paused)) world_.sleep(Micros(world_.below(60'000)));
    const bool crashing = calls_ == faults_.crash_at;
    const bool dead = calls_++ >= faults_.crash_at;
    const auto replies = std::make_shared<std::vector<Reply>>(
        requests.size(), Reply::unanswered(dead ? Status::stranded : Status::lost, "no answer"));
    constexpr Micros kTrip{300};
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if ((dead && (!crashing || world_.chance(50))) || world_.chance(faults_.lost)) continue;
      const bool late = world_.chance(faults_.late);
      const bool heard = !dead && !late && !world_.chance(faults_.lost);
      detail::Request request = requests[i];
      const bool skips_cells = invalidate_cursor(request);
      world_.after(Micros(world_.below(late ? 40'000 : kTrip.count())),
                   [&store = store_, request, replies, heard, skips_cells, i] {
                     std::vector<Reply> answer = store.run({&request, 1}, {});
                     if (skips_cells) answer.front().cells.clear();
                     if (heard) (*replies)[i] = std::move(answer.front());
                   });
    }
    world_.sleep(kTrip + Micros(world_.below(200)));
    return std::move(*replies);
  }

  /// Tells the link that the client's previous call has ended, and with it any move.
  void end_call() { may_skip_cells_ = false; }

  std::vector<std::string> scan(std::string_view prefix) override { return store_.scan(prefix); }

  // Rows change nodes now and then, as when a cluster is rebalanced.
  std::size_t count_nodes() override { return 3; }
  std::string node_of(std::string_view row) override {
    const auto layout =
        static_cast<unsigned>(std::min<std::int64_t>(world_.now().count() / 30'000, 2));
    return std::to_string((detail::hash_of(row) >> (8 * layout)) % 3);
  }

  Micros elapsed() override { return world_.now(); }
  bool is_within(Micros moment, Micros span) override { return world_.now() - moment <= span; }
  Micros wall_clock() override { return std::chrono::hours{24} + faults_.skew + world_.now(); }
  void sleep(Micros duration) override { world_.sleep(duration); }
  std::uint64_t random() override { return world_.random(); }
  std::uint64_t entropy() override { return world_.random(); }

 private:
  // A store that notices an invalid cursor starts the row again. One that cannot notice skips
  // cells, for which this returns true. Only a move must survive that, so it happens at most once
  // after each seal.
  bool invalidate_cursor(detail::Request& request) {
    if (std::holds_alternative<detail::step::Seal>(request.step)) may_skip_cells_ = true;
    auto* const page = std::get_if<detail::step::ReadPage>(&request.step);
    if (page == nullptr || page->cursor.empty() || !world_.chance(faults_.invalid_cursors))
      return false;
    if (std::exchange(may_skip_cells_, false)) return true;
    page->cursor.clear();
    return false;
  }

  World& world_;
  detail::Store& store_;
  Faults faults_;
  std::uint64_t calls_ = 0;
  bool may_skip_cells_ = false;
};

}  // namespace splitkey::simulation
