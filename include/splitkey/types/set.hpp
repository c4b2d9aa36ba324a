#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "splitkey/algebra/lane.hpp"
#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/base/multiway_merge.hpp"
#include "splitkey/types/detail/add_wins_set.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey {

/// A set with erase: followers. It iterates in ascending order, strings by bytes. Copies share
/// memory until one changes.
///
/// An erase undoes the inserts that it has seen, so a concurrent insert wins. It leaves no
/// tombstone: the state holds the live members, and a few words for each lane.
template <Member T>
class Set {
 public:
  /// Integers are held in 64 bits.
  using Stored =
      std::conditional_t<std::is_integral_v<T>,
                         std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, T>;
  using State = detail::AddWinsSet<Stored>;
  using Iterator = detail::MemberIterator<T, Stored>;
  using value_type = T;
  using iterator = Iterator;
  using const_iterator = Iterator;

  Set() = default;

  void insert(Lane lane, detail::ViewOf<T> member, Set* delta = nullptr) {
    state_.insert(lane, member, delta != nullptr ? &delta->state_ : nullptr);
  }

  /// Returns whether the member was there.
  bool erase(detail::ViewOf<T> member, Set* delta = nullptr) {
    return state_.erase(member, delta != nullptr ? &delta->state_ : nullptr);
  }

  void merge(const Set& other) { state_.merge(other.state_); }

  static Set merge_many(std::span<const Set* const> sets) { return Set(sets, nullptr); }
  static Set merge_many(std::span<const Set* const> sets, detail::TaskRunner& runner) {
    return Set(sets, &runner);
  }

  [[nodiscard]] bool contains(detail::ViewOf<T> member) const { return state_.contains(member); }
  [[nodiscard]] std::size_t size() const { return state_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// For strings these construct the `std::string` objects, which the set then keeps.
  [[nodiscard]] Iterator begin() const { return {state_.get_entries().begin(), has_duplicates()}; }
  [[nodiscard]] Iterator end() const { return {}; }
  /// The members as `std::string_view`s or as integers. It allocates nothing.
  [[nodiscard]] auto views() const {
    using Views = detail::MemberIterator<detail::ViewOf<T>, detail::ViewOf<Stored>>;
    return detail::SizedRange(Views(state_.get_entries().get_records().begin(), has_duplicates()),
                              Views(), size());
  }

  /// The members with their history, for codecs.
  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] State& state() { return state_; }

  /// Sets are equal if they have the same members and have seen the same inserts.
  friend bool operator==(const Set&, const Set&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Set& set) {
    return detail::print_all(out, set.views());
  }

 private:
  Set(std::span<const Set* const> sets, detail::TaskRunner* runner)
      : state_(detail::ProjectedPointers<State>(
                   sets, [](const Set& set) -> const State& { return set.state_; })
                   .get(),
               runner) {}

  [[nodiscard]] bool has_duplicates() const { return size() != state_.get_entries().size(); }

  State state_;
};

template <Member T>
inline constexpr bool enable_merge<Set<T>> = true;

}  // namespace splitkey
