#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/types/detail/member_set.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey {

/// A unique constraint: each value, such as a user name, is granted once. It works on an unsplit
/// key, and cannot be split or merged.
template <Member T>
class Unique {
 public:
  using value_type = T;

  /// For codecs: a range of values, or of their views, that strictly ascend. All are claimed.
  template <class Range = std::vector<T>>
  static Unique of_ascending(const Range& values) {
    Unique unique;
    unique.claimed_ = detail::build_tree<detail::MemberLayout<T>>(values);
    return unique;
  }

  /// Returns whether the value was free, and so is now the caller's.
  bool claim(detail::ViewOf<T> value) { return claimed_.insert_if_absent(value); }

  /// Frees a value to be claimed again.
  void release(detail::ViewOf<T> value) { claimed_.erase_key(value); }

  [[nodiscard]] bool contains(detail::ViewOf<T> value) const {
    return claimed_.find(value) != nullptr;
  }
  [[nodiscard]] std::size_t size() const { return claimed_.size(); }
  [[nodiscard]] auto begin() const { return claimed_.begin(); }
  [[nodiscard]] auto end() const { return claimed_.end(); }
  /// The values as `std::string_view`s or as integers. It allocates nothing.
  [[nodiscard]] auto views() const { return claimed_.get_records(); }

  friend bool operator==(const Unique&, const Unique&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Unique& values) {
    return detail::print_all(out, values.views());
  }

 private:
  detail::MemberTree<T> claimed_;
};

template <Member T>
struct RequireMergeable<Unique<T>> {
  static_assert(is_mergeable_v<Unique<T>>, SPLITKEY_REFUSE_UNIQUE);
};

}  // namespace splitkey
