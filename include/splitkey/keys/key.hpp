#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "splitkey/keys/operations/counters.hpp"
#include "splitkey/keys/operations/feed.hpp"
#include "splitkey/keys/operations/sets.hpp"
#include "splitkey/keys/operations/singles.hpp"
#include "splitkey/keys/operations/states.hpp"
#include "splitkey/keys/operations/unsplittable.hpp"

namespace splitkey {

/// A key in a store, from `Client::key`. It is cheap to copy, safe to share among threads, and
/// keeps its client open. The writes of each type are in `Operations`.
///
/// A key exists from its first write or split, and reads as the identity until then. Any use of a
/// key that holds another type throws `WrongType`.
template <class T, bool kWhole = false>
class Key : public Operations<T, kWhole> {
  using Base = Operations<T, kWhole>;

 public:
  /// What a read gives: `T`, but a `GrowSet` for a `Set`.
  using State = typename Base::State;

  /// Gathers the sub-keys. It sees every write acknowledged before the call, and throws if a
  /// sub-key cannot be reached. The sub-keys are not all read at one instant.
  /// Reads that arrive during a gather share the next. `Options::staleness` makes this cached.
  [[nodiscard]] State read() const { return read_within(std::nullopt); }

  /// A read from the cache, which may miss what other clients wrote in the last `max_age`. It shows
  /// every write that this client has had acknowledged. With zero, it is always fresh.
  template <class Count, class Unit>
  [[nodiscard]] State read(std::chrono::duration<Count, Unit> max_age) const {
    const double micros = std::chrono::duration<double, std::micro>(max_age).count();
    return read_within(
        std::chrono::microseconds(static_cast<std::int64_t>(std::clamp(micros, 0.0, 1e18))));
  }

  /// A fresh `read` of each of some keys of one client. Hundreds share a round trip.
  [[nodiscard]] static std::vector<State> read_all(std::span<const Key> keys) {
    return Base::gather_each(keys, detail::query::Everything{}, merged);
  }

  /// `size` for each of some sets of one client.
  [[nodiscard]] static std::vector<std::size_t> size_all(std::span<const Key> keys)
    requires requires(const Base& key, typename T::value_type member) { key.contains(member); }
  {
    return Base::gather_each(
        keys, detail::query::Counts{},
        [](const detail::Gathered& one) -> std::size_t { return one.count(); });
  }

  /// A read that leaves out the sub-keys that cannot be reached, and names them.
  [[nodiscard]] Available<State> read_available() const {
    detail::Gathered gathered = this->gather(detail::query::Everything{}, true);
    std::vector<std::string> missing = std::move(gathered.missing);
    return {merged(std::move(gathered)), std::move(missing)};
  }

  /// Each sub-key's state. `read` is `merge_all` of these.
  [[nodiscard]] std::vector<State> partials() const {
    return states(this->gather(detail::query::Everything{}));
  }

  /// Each sub-key's state, with its name, node and number of writes.
  [[nodiscard]] std::vector<SubKey<State>> inspect() const {
    std::vector<SubKey<State>> sub_keys;
    for (detail::RowContent& row : this->gather(detail::query::Everything{}).rows) {
      sub_keys.push_back({row.name, this->node_of(row), row.writes, Base::state_of(row)});
    }
    return sub_keys;
  }

  /// Gives the key from 1 to 1,024 sub-keys, while others read and write. Heat may add to them, and
  /// never goes below. A set or feed may keep more, so that none has over about 256,000 members.
  void split(std::size_t sub_keys) const {
    static_assert(require_mergeable<T>);
    static_assert(!kWhole, SPLITKEY_REFUSE_WHOLE);
    this->resize(sub_keys);
  }

  /// The same key, with another router for its writes.
  [[nodiscard]] Key routed(Router router) const {
    Key key = *this;
    key.router_ = router;
    return key;
  }

 private:
  friend class Client;

  Key(std::shared_ptr<detail::Engine> engine, std::string_view name, Router router)
      : Base(std::move(engine), name, own_shape(), router) {}

  static const detail::Shape& own_shape() {
    // Never destroyed, so that a global client can finish its writes at exit.
    static const detail::Shape* const kShape = [] {
      auto* shape = new detail::Shape(Base::shape());
      shape->whole |= kWhole;
      return shape;
    }();
    return *kShape;
  }

  [[nodiscard]] State read_within(std::optional<std::chrono::microseconds> max_age) const {
    const auto make = [](detail::Gathered&& gathered) -> std::shared_ptr<const void> {
      return std::make_shared<State>(merged(std::move(gathered)));
    };
    return *static_cast<const State*>(this->snapshot(max_age, make).get());
  }

  static std::vector<State> states(detail::Gathered&& gathered) {
    std::vector<State> states;
    states.reserve(gathered.rows.size());
    for (detail::RowContent& row : gathered.rows) states.push_back(Base::state_of(row));
    return states;
  }

  static State merged(detail::Gathered gathered) {
    if (gathered.rows.size() == 1) return Base::state_of(gathered.rows.front());
    if constexpr (Mergeable<State>) return merge_all(states(std::move(gathered)));
    return {};
  }
};

/// A key that the store records as never split, and that so allows ordered operations.
template <class T>
using WholeKey = Key<T, true>;

}  // namespace splitkey
