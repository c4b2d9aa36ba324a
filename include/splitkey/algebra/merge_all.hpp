#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/base/search.hpp"
#include "splitkey/base/small_vector.hpp"

namespace splitkey {
namespace detail {

template <class T>
T merge_by_folding(std::span<const T* const> parts) {
  // Folding copies least, but rereads a growing result; a tree over short folds bounds both.
  constexpr std::size_t kMaxFoldSize = 8;
  if (parts.size() > kMaxFoldSize) {
    T result = merge_by_folding(parts.first(parts.size() / 2));
    merge_into(result, merge_by_folding(parts.subspan(parts.size() / 2)));
    return result;
  }
  T result = *parts.front();
  for (const T* part : parts.subspan(1)) merge_into(result, *part);
  return result;
}

/// `runner` is a `TaskRunner` or nothing.
template <class Range, class... Runner>
std::ranges::range_value_t<Range> merge_range(Range& partials, Runner&... runner) {
  using T = std::ranges::range_value_t<Range>;
  if constexpr (!require_mergeable<T>) {
    return T{};
  } else if constexpr (!std::ranges::forward_range<Range> ||
                       !std::is_lvalue_reference_v<std::ranges::range_reference_t<Range>>) {
    std::vector<T> copies;
    for (auto&& partial : partials) copies.push_back(std::forward<decltype(partial)>(partial));
    return merge_range(copies, runner...);
  } else {
    SmallVector<const T*> pointers;
    pointers.resize(static_cast<std::size_t>(std::ranges::distance(partials)));
    const T** next = pointers.data();
    for (const T& partial : partials) {
      *next++ = &partial;
      make_opaque(next);
    }
    const std::span<const T* const> parts(pointers.data(), pointers.size());
    if (parts.size() < 2) return parts.empty() ? T{} : *parts.front();
    if constexpr (requires { T::merge_many(parts, runner...); }) {
      return T::merge_many(parts, runner...);
    } else if constexpr (requires { T::merge_many(parts); }) {
      return T::merge_many(parts);
    } else {
      return merge_by_folding<T>(parts);
    }
  }
}

}  // namespace detail

/// The merge of every state in a range: the gather. An empty range gives the identity.
///
/// A type that can do better than merging in pairs provides
/// `static T merge_many(std::span<const T* const>)`, which is given two or more states.
template <std::ranges::input_range Range>
[[nodiscard]] std::ranges::range_value_t<Range> merge_all(Range&& partials) {
  return detail::merge_range(partials);
}

}  // namespace splitkey
