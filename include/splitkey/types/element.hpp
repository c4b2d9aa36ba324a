#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

#include "splitkey/algebra/error.hpp"

namespace splitkey {

/// What a set can hold: integers, or byte strings.
template <class T>
concept Member =
    (std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8) || std::same_as<T, std::string>;

namespace detail {

/// How a member is passed when it may not need to be copied.
template <class T>
using ViewOf = std::conditional_t<std::same_as<T, std::string>, std::string_view, T>;

/// `value` in a form that is totally ordered, and whose equal values have equal bytes.
template <class T>
T ordered(T value) {
  if constexpr (std::floating_point<T>) {
    if (__builtin_isnan(value)) throw InvalidArgument("NaN has no order, so it cannot be merged");
    if (value == 0) return 0;
  }
  return value;
}

}  // namespace detail
}  // namespace splitkey
