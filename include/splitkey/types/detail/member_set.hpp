#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "splitkey/base/member_layout.hpp"
#include "splitkey/base/multiway_merge.hpp"
#include "splitkey/base/text_comparator.hpp"

namespace splitkey::detail {

template <class T>
struct MemberPolicy : UnionPolicy<MemberLayout<T>> {};

template <>
struct MemberPolicy<std::string> : UnionPolicy<MemberLayout<std::string>> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): policies are bound statically
  void set_inputs(std::span<const Record> left, std::span<const Record> right) {
    comparator.set_bounds(left.front(), left.back(), right.front(), right.back());
  }
  [[nodiscard]] [[gnu::always_inline]] Order compare(Record left, Record right) const {
    return comparator.compare(left, right);
  }

  TextComparator comparator;
};

/// The members of a `GrowSet` of strings or of short integers. `IdSet` has the same interface.
template <class T>
class MemberSet {
 public:
  using View = RecordOf<MemberLayout<T>>;

  MemberSet() = default;
  /// The union of two or more sets.
  explicit MemberSet(std::span<const MemberSet* const> sets)
      : members_(merge_trees(sets, get_members, MemberPolicy<T>{})) {}
  MemberSet(std::span<const MemberSet* const> sets, TaskRunner& runner)
      : members_(merge_trees(sets, get_members, MemberPolicy<T>{}, runner)) {}

  bool insert(View member) { return members_.insert_if_absent(member); }
  void merge(const MemberSet& other) {
    merge_into_tree(members_, other.members_, MemberPolicy<T>{});
  }

  /// `members` must be strictly ascending.
  template <class Member>
  void merge_sorted(std::span<const Member> members) {
    MemberTree<T> tree = build_tree<MemberLayout<T>>(members);
    if (members_.empty()) {
      members_ = std::move(tree);
    } else {
      merge_into_tree(members_, tree, MemberPolicy<T>{});
    }
  }

  [[nodiscard]] bool contains(View member) const { return members_.find(member) != nullptr; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] TreeIterator<T> begin() const { return members_.begin(); }
  [[nodiscard]] TreeIterator<T> end() const { return members_.end(); }
  [[nodiscard]] auto get_views() const { return members_.get_records(); }

  friend bool operator==(const MemberSet&, const MemberSet&) = default;

 private:
  static const MemberTree<T>& get_members(const MemberSet& set) { return set.members_; }

  MemberTree<T> members_;
};

extern template class MemberSet<std::string>;

}  // namespace splitkey::detail
