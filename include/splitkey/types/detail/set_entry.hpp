#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "splitkey/types/detail/causal_context.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey::detail {

/// A member, and one insert that keeps it in the set. Entries are ordered by member, then by dot.
template <class M>
struct SetEntry {
  M member;
  Dot dot;

  friend bool operator==(const SetEntry&, const SetEntry&) = default;

  [[gnu::always_inline]] friend bool operator<(const SetEntry& a, const SetEntry& b) {
    if constexpr (std::is_integral_v<M>) {
      using Wide = std::conditional_t<std::is_signed_v<M>, Int128, Uint128>;
      return static_cast<Wide>(make_uint128(static_cast<std::uint64_t>(a.member), a.dot)) <
             static_cast<Wide>(make_uint128(static_cast<std::uint64_t>(b.member), b.dot));
    } else {
      const int order = a.member.compare(b.member);
      return order < 0 || (order == 0 && a.dot < b.dot);
    }
  }
};

template <class M>
struct SetLayout {
  using Record = SetEntry<ViewOf<M>>;
  using Object = SetEntry<M>;
  static constexpr std::size_t kInlineCapacity = std::is_integral_v<M> ? 8 : 0;

  static Record get_key(const Record& entry) { return entry; }
  static ViewOf<M> get_leading_key(const Record& entry) { return entry.member; }
  static std::string_view& get_text(Record& entry)
    requires std::same_as<M, std::string>
  {
    return entry.member;
  }
  static void append_objects(const Record& entry, std::vector<Object>& objects) {
    objects.push_back({M(entry.member), entry.dot});
  }
};

/// Iterates over the distinct members, as `T`, of entries that hold them as `Stored`.
template <class T, class Stored>
class MemberIterator {
 public:
  using iterator_category = std::forward_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = const T*;
  using reference = std::conditional_t<std::is_same_v<T, Stored>, const T&, T>;

  MemberIterator() = default;
  MemberIterator(TreeIterator<SetEntry<Stored>> entry, bool has_duplicates)
      : entry_(entry), has_duplicates_(has_duplicates) {}

  reference operator*() const { return static_cast<reference>(entry_->member); }
  pointer operator->() const
    requires std::is_same_v<T, Stored>
  {
    return &entry_->member;
  }
  MemberIterator& operator++() {
    const Stored& member = entry_->member;
    ++entry_;
    while (has_duplicates_ && entry_ != decltype(entry_)() && entry_->member == member) ++entry_;
    return *this;
  }
  MemberIterator operator++(int) { return std::exchange(*this, std::next(*this)); }
  friend bool operator==(const MemberIterator& a, const MemberIterator& b) {
    return a.entry_ == b.entry_;
  }

 private:
  TreeIterator<SetEntry<Stored>> entry_;
  bool has_duplicates_ = false;
};

}  // namespace splitkey::detail
