#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "splitkey/algebra/merge_all.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/types/detail/id_set.hpp"
#include "splitkey/types/detail/member_set.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey {
namespace detail {

template <class T>
struct GrowSetStorage {
  using Type = MemberSet<T>;
};

template <Id T>
struct GrowSetStorage<T> {
  using Type = IdSet<T>;
};

}  // namespace detail

/// A set that only grows: who has seen a post. It iterates in ascending order, strings by bytes.
/// Copies share memory until one changes.
template <Member T>
class GrowSet {
 public:
  using value_type = T;
  using iterator = detail::TreeIterator<T>;
  using const_iterator = iterator;

  GrowSet() = default;
  GrowSet(std::initializer_list<T> members) : GrowSet(std::vector<T>(members)) {}

  /// From members in any order, with repeats.
  explicit GrowSet(std::vector<T> members) {
    if (!detail::is_strictly_sorted(members)) {
      std::sort(members.begin(), members.end());
      members.erase(std::unique(members.begin(), members.end()), members.end());
    }
    members_.merge_sorted(std::span<const T>(members));
  }

  template <std::input_iterator Iterator, std::sentinel_for<Iterator> End>
  GrowSet(Iterator first, End last) : GrowSet(collect(std::move(first), last)) {}

  template <std::ranges::input_range Range>
    requires(!std::same_as<std::remove_cvref_t<Range>, GrowSet> &&
             std::constructible_from<T, std::ranges::range_reference_t<Range>>)
  explicit GrowSet(Range&& members)
      : GrowSet(std::ranges::begin(members), std::ranges::end(members)) {}

  /// Returns whether the member is new.
  bool insert(detail::ViewOf<T> member, GrowSet* delta = nullptr) {
    if (delta != nullptr) delta->insert(member);
    return members_.insert(member);
  }

  void merge(const GrowSet& other) {
    if (this != &other) members_.merge(other.members_);
  }

  /// Merges an array that is not yet validated. Throws `InvalidArgument`, and changes nothing,
  /// unless it is strictly ascending.
  void merge_ascending(std::span<const T> members) { merge_checked(members); }
  void merge_ascending(std::span<const std::string_view> members)
    requires std::same_as<T, std::string>
  {
    merge_checked(members);
  }

  template <std::same_as<detail::TaskRunner>... Runner>
  static GrowSet merge_many(std::span<const GrowSet* const> sets, Runner&... runner) {
    const detail::ProjectedPointers<Storage> members(
        sets, [](const GrowSet& set) -> const Storage& { return set.members_; });
    return GrowSet(std::in_place, members.get(), runner...);
  }

  [[nodiscard]] bool contains(detail::ViewOf<T> member) const { return members_.contains(member); }
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// Iterators over `const T&`. For strings and dense ids they construct the `T` objects, which the
  /// set then keeps.
  [[nodiscard]] iterator begin() const { return members_.begin(); }
  [[nodiscard]] iterator end() const { return members_.end(); }
  /// The members as `std::string_view`s or as integers. It allocates nothing.
  [[nodiscard]] auto views() const { return members_.get_views(); }

  friend bool operator==(const GrowSet&, const GrowSet&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const GrowSet& set) {
    return detail::print_all(out, set.views());
  }

 private:
  using Storage = typename detail::GrowSetStorage<T>::Type;

  template <class... Arguments>
  explicit GrowSet(std::in_place_t /*tag*/, Arguments&&... arguments)
      : members_(std::forward<Arguments>(arguments)...) {}

  template <class Iterator, class End>
  static std::vector<T> collect(Iterator first, End last) {
    std::vector<T> members;
    if constexpr (std::sized_sentinel_for<End, Iterator>) {
      members.reserve(static_cast<std::size_t>(last - first));
    }
    for (; first != last; ++first) members.emplace_back(*first);
    return members;
  }

  template <class Element>
  void merge_checked(std::span<const Element> members) {
    if (!detail::is_strictly_sorted(members))
      throw InvalidArgument("the members are not in ascending order");
    members_.merge_sorted(members);
  }

  Storage members_;
};

template <Member T>
inline constexpr bool enable_merge<GrowSet<T>> = true;

}  // namespace splitkey
