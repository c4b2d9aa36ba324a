#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/lane.hpp"
#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/base/multiway_merge.hpp"

namespace splitkey {

/// A value whose `combine` is associative and commutative, with the default value as the identity.
/// Combining twice counts twice, so a monoid is not mergeable until it is put in `Partials`.
template <class M>
concept Monoid = std::regular<M> && requires(M& into, const M& from) { into.combine(from); };

/// One lane's partial. `stamp` counts the lane's writes.
template <class M>
struct LanePartial {
  Lane lane;
  std::uint64_t stamp;
  M partial;

  friend bool operator==(const LanePartial&, const LanePartial&) = default;
};

namespace detail {

template <class M>
struct LaneLayout {
  using Record = LanePartial<M>;
  static constexpr std::size_t kInlineCapacity =
      std::is_trivially_copyable_v<M> && alignof(M) <= 16 ? 96 / sizeof(Record) : 0;

  static std::uint64_t get_key(const Record& record) { return record.lane.id; }
};

template <class M>
struct NewestPartialPolicy : UnionPolicy<LaneLayout<M>> {
  /// Equal stamps on unequal partials mean that two writers shared a lane. Replicas still converge
  /// if the monoid has an order.
  [[gnu::always_inline]] static bool is_preferred(const LanePartial<M>& record,
                                                  const LanePartial<M>& other) {
    if constexpr (std::totally_ordered<M>) {
      return (record.stamp > other.stamp) |
             ((record.stamp == other.stamp) & (other.partial < record.partial));
    } else {
      return record.stamp > other.stamp;
    }
  }
};

/// A monoid with a faster merge than the general one specializes this.
template <class M>
struct LanePolicy : NewestPartialPolicy<M> {};

}  // namespace detail

/// Makes any commutative monoid mergeable: each lane keeps a stamped partial, and in a merge the
/// newer stamp wins. `add` combines a change into one lane; `merge` joins two snapshots.
template <Monoid M>
class Partials {
 public:
  /// Three arrays of one length, in ascending order of lane.
  struct Columns {
    std::span<const Lane> lanes;
    std::span<const std::uint64_t> stamps;
    std::span<const M> partials;
  };

  Partials() = default;

  /// Combines `change` into a lane's partial. If `delta` is given, the result is merged into it.
  void add(Lane lane, const M& change, Partials* delta = nullptr) {
    const auto cursor = lanes_.seek(lane.id);
    const bool is_known = lanes_.is_at(cursor, lane.id);
    Record record = is_known ? *cursor.record : Record{lane, 0, M{}};
    record.partial.combine(change);
    if (++record.stamp == 0)
      throw Overflow("this lane has used its last stamp; take Lane::fresh()");
    if (delta != nullptr && delta != this) delta->merge_lane(lane, record.stamp, record.partial);
    if (is_known) {
      lanes_.edit(cursor) = std::move(record);
    } else {
      lanes_.insert(cursor, std::move(record));
    }
  }

  void merge(const Partials& other) {
    if (this != &other) detail::merge_into_tree(lanes_, other.lanes_, Policy{});
  }

  /// The merge of `get_partials(state)` for two or more states.
  template <class State, class Projection = detail::Identity>
  static Partials merge_many(std::span<const State* const> states, Projection get_partials = {}) {
    const auto get_lanes = [&](const State& state) -> const Lanes& {
      return get_partials(state).lanes_;
    };
    return Partials([&] { return detail::merge_trees(states, get_lanes, Policy{}); });
  }

  /// Merges unvalidated columns. Throws `InvalidArgument`, and changes nothing, if they differ in
  /// length or the lanes do not ascend.
  void merge_columns(const Columns& other) {
    const std::size_t size = other.lanes.size();
    if (other.stamps.size() != size || other.partials.size() != size)
      throw InvalidArgument("the lanes, stamps and partials differ in number");
    if (!detail::is_strictly_sorted(other.lanes))
      throw InvalidArgument("the lanes are not in ascending order");
    const auto get_record = [&](std::size_t i) {
      return Record{other.lanes[i], other.stamps[i], other.partials[i]};
    };
    if constexpr (detail::PlainLayout<Layout>) {
      if (size == 1) return merge_lane(other.lanes[0], other.stamps[0], other.partials[0]);
      detail::SmallVector<Record, 64> records;
      records.resize(size);
      for (std::size_t i = 0; i < size; ++i) records[i] = get_record(i);
      detail::merge_into_tree(lanes_, std::span<const Record>(records), Policy{});
    } else {
      for (std::size_t i = 0; i < size; ++i) lanes_.upsert(get_record(i), Policy::is_preferred);
    }
  }

  /// Merges a snapshot of one lane.
  void merge_lane(Lane lane, std::uint64_t stamp, const M& partial) {
    lanes_.upsert({lane, stamp, partial},
                  [](const Record& a, const Record& b) { return Policy::is_preferred(a, b); });
  }

  /// Every lane's partial, combined: by `M::total(std::span<const M>)` if the monoid has that.
  [[nodiscard]] M value() const {
    if constexpr (requires { M::total(lanes_); }) {
      return M::total(lanes_);
    } else if constexpr (requires { M::total(std::span<const M>()); }) {
      std::vector<M> partials;
      partials.reserve(lanes_.size());
      for (const Record& record : lanes_) partials.push_back(record.partial);
      return M::total(std::span<const M>(partials));
    } else {
      M total{};
      for (const Record& record : lanes_) total.combine(record.partial);
      return total;
    }
  }

  [[nodiscard]] M partial(Lane lane) const {
    const Record* const record = find_lane(lane);
    return record != nullptr ? record->partial : M{};
  }

  /// Null if the lane has no partial.
  [[nodiscard]] const LanePartial<M>* find_lane(Lane lane) const { return lanes_.find(lane.id); }

  /// A range of `LanePartial<M>`, in ascending order of lane.
  [[nodiscard]] auto get_lanes() const { return lanes_.get_records(); }

  friend bool operator==(const Partials&, const Partials&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Partials& state) {
    const char* separator = "";
    out << '{';
    for (const auto& [lane, stamp, partial] : state.lanes_) {
      out << std::exchange(separator, ", ") << "lane " << lane.id << '@' << stamp << ": ";
      detail::print(out, partial);
    }
    return out << '}';
  }

 private:
  using Layout = detail::LaneLayout<M>;
  using Lanes = detail::Tree<Layout>;
  using Record = LanePartial<M>;
  using Policy = detail::LanePolicy<M>;

  // Takes a function, so that the result is constructed in place.
  template <std::invocable MakeLanes>
  explicit Partials(MakeLanes make_lanes) : lanes_(make_lanes()) {}

  Lanes lanes_;
};

template <Monoid M>
inline constexpr bool enable_merge<Partials<M>> = true;

}  // namespace splitkey
