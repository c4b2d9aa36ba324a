#pragma once

// What clients do to one key of each kind, and how their reads are checked.

#include <tuple>
#include <vector>

#include "simulation/history.hpp"
#include "simulation/world.hpp"
#include "splitkey/splitkey.hpp"

namespace splitkey::simulation {

inline constexpr const char* kKey = "key";

class Workload {
 public:
  explicit Workload(World& its_world) : world(its_world) {}
  virtual ~Workload() = default;

  virtual void write(const Client& client) = 0;
  virtual void read(const Client& client) = 0;
  virtual void split(const Client& client, std::size_t sub_keys) = 0;
  /// Checks what only the end can show.
  virtual void finish(const Client& client) { read(client); }

  virtual void remove(const Client& client) {
    deleted = true;
    Operation& op = history.begin(Operation::kEveryItem, 0, world.tick());
    client.remove(kKey);
    op.end(Outcome::applied, world.tick());
  }

 protected:
  /// Sends one to three writes as a batch. `send` notes one in the history, and posts it.
  template <class Send>
  void batch(const Client& client, Send send) {
    std::vector<std::pair<Operation*, Ticket>> sent;
    for (std::uint64_t left = 1 + world.below(3); left > 0; --left) sent.push_back(send());
    std::exception_ptr failure;
    try {
      client.flush();
    } catch (const StoreError&) {
      failure = std::current_exception();
    }
    for (auto& [op, ticket] : sent) op->end(ticket.outcome(), world.tick());
    if (failure) std::rethrow_exception(failure);
  }

  World& world;
  History history;
  bool deleted = false;
};

template <class T>
class WorkloadOn : public Workload {
 public:
  using Workload::Workload;
  void split(const Client& client, std::size_t sub_keys) override { key(client).split(sub_keys); }

 protected:
  static Key<T> key(const Client& client) { return client.key<T>(kKey); }
};

/// Write number i adds 4^i, so a total shows how often each counted. A counter in a tuple takes the
/// path that reads, edits and commits against a version.
template <class T>
class Counting : public WorkloadOn<T> {
  using Base = WorkloadOn<T>;
  using Base::history;
  using Base::world;
  static constexpr int kMostWrites = 30;

 public:
  using Base::Base;

  void write(const Client& client) override {
    if (writes_ + 3 > kMostWrites) return read(client);
    this->batch(client, [&] {
      const std::int64_t amount = std::int64_t{1} << (2 * writes_);
      Operation* const op = &history.begin(writes_++, 1, world.tick());
      const auto key =
          Base::key(client).routed(world.chance(70) ? Router{} : Router::by_hash(world.random()));
      if constexpr (std::is_same_v<T, Counter>) {
        return std::pair(op, key.add_async(amount));
      } else {
        return std::pair(op, key.update_async([=](T& state, Lane lane) {
          std::get<0>(state).add(lane, amount);
        }));
      }
    });
  }

  void read(const Client& client) override {
    const std::uint64_t began = world.tick();
    const Counter& counter =
        snapshots_.emplace_back(std::get<0>(std::tuple(Base::key(client).read())));
    for (int item = 0; item < kMostWrites; ++item) {
      const std::int64_t times = counter.value() >> (2 * item) & 3;
      require(times <= 1, "write " + std::to_string(item) + " counted twice");
      history.check_item(item, times == 1, began);
    }
  }

  void finish(const Client& client) override {
    read(client);
    require(this->deleted || merge_all(snapshots_).value() == snapshots_.back().value(),
            "the snapshots do not merge to the newest");
  }

 private:
  int writes_ = 0;
  std::vector<Counter> snapshots_;
};

inline constexpr int kItems = 12;

class Following : public WorkloadOn<Set<int>> {
 public:
  using WorkloadOn::WorkloadOn;

  void write(const Client& client) override {
    batch(client, [&] {
      const auto member = static_cast<int>(world.below(kItems));
      const bool inserting = world.chance(70);
      return std::pair(
          &history.begin(member, inserting ? 1 : 0, world.tick()),
          inserting ? key(client).insert_async(member) : key(client).erase_async(member));
    });
  }

  void read(const Client& client) override {
    const std::uint64_t began = world.tick();
    GrowSet<int> members;
    if (world.chance(50)) {
      members = key(client).read();
    } else {
      for (auto page = key(client).page(3);; page = key(client).page(3, *page.next)) {
        members.merge(GrowSet<int>(page.members));
        if (!page.next) break;
      }
    }
    for (int item = 0; item < kItems; ++item)
      history.check_item(item, members.contains(item), began);
    const auto one = static_cast<int>(world.below(kItems));
    history.check_item(one, key(client).contains(one), began);
  }
};

class Commenting : public WorkloadOn<Feed<int>> {
 public:
  using WorkloadOn::WorkloadOn;

  // An erase is final, so each entry is inserted once, and erased only after that is sent.
  void write(const Client& client) override {
    const int earlier = entries_;
    batch(client, [&] {
      const bool inserting = earlier == 0 || world.chance(75);
      const int item = inserting
                           ? entries_++
                           : static_cast<int>(world.below(static_cast<std::uint64_t>(earlier)));
      const FeedPosition position{item % 3, static_cast<std::uint64_t>(item)};
      return std::pair(
          &history.begin(item, inserting ? 1 : 0, world.tick()),
          inserting ? key(client).insert_async(position, item) : key(client).erase_async(position));
    });
  }

  void read(const Client& client) override {
    const std::uint64_t began = world.tick();
    GrowSet<int> seen;
    std::optional<FeedPosition> last;
    for (auto page = key(client).page(4);; page = key(client).page(4, page.next)) {
      for (const auto& entry : page.entries) {
        require(!last || entry.position < *last, "a page repeats an entry or is out of order");
        last = entry.position;
        seen.insert(entry.value);
      }
      if (!page.next) break;
    }
    for (int item = 0; item < entries_; ++item)
      history.check_item(item, seen.contains(item), began);
  }

 private:
  int entries_ = 0;
};

class Selling : public WorkloadOn<BoundedCounter> {
 public:
  using WorkloadOn::WorkloadOn;

  void write(const Client& client) override {
    // Large adds make stock plentiful, and large takes then need all of its rows.
    const auto amount = static_cast<std::int64_t>(1 + world.below(world.chance(25) ? 30 : 3));
    if (world.chance(25)) {
      return batch(client, [&] {
        return std::pair(&history.begin(0, 2 * amount, world.tick()),
                         key(client).add_async(2 * amount));
      });
    }
    Operation& op = history.begin(0, -amount, world.tick());
    try {
      const bool taken = key(client).try_take(amount);
      op.end(taken ? Outcome::applied : Outcome::rejected, world.tick());
    } catch (const StoreError& error) {
      op.rejected = dynamic_cast<const UnknownOutcome*>(&error) == nullptr;
      throw;
    }
    require(!op.rejected || history.stock_bound(false, op.began) < amount,
            "sold out with stock left");
    require(history.stock_bound(true, world.tick()) >= 0, "oversold");
  }

  void read(const Client& client) override {
    const std::uint64_t began = world.tick();
    const std::int64_t stock = key(client).read().value();
    require(history.stock_bound(false, began) <= stock && stock <= history.stock_bound(true, began),
            "the stock is not what was added less what was taken");
  }

  void remove(const Client& client) override { write(client); }
};

}  // namespace splitkey::simulation
