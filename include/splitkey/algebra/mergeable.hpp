#pragma once

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "splitkey/algebra/refusals.hpp"

namespace splitkey {

/// Set this for a type to promise that its `merge` is associative, commutative and idempotent,
/// with the default value as the identity. `check_laws` tests the promise.
///
///     template <> inline constexpr bool splitkey::enable_merge<MyType> = true;
template <class T>
inline constexpr bool enable_merge = false;

template <class T>
inline constexpr bool is_mergeable_v =
    enable_merge<T> && std::regular<T> && requires(T& into, const T& from) { into.merge(from); };

template <class T>
inline constexpr bool is_mergeable_v<const T> = is_mergeable_v<T>;

template <class... Parts>
inline constexpr bool is_mergeable_v<std::tuple<Parts...>> = (is_mergeable_v<Parts> && ...);

/// A type whose partials can be merged in any order, any number of times.
template <class T>
concept Mergeable = is_mergeable_v<T>;

/// Instantiating this stops the compiler, with the reason, unless `T` is mergeable. A type with a
/// reason of its own specializes it, and a type made of parts derives from theirs.
template <class T>
struct RequireMergeable {
  static_assert(is_mergeable_v<T>, SPLITKEY_REFUSE_UNKNOWN);
};

/// Whether `T` is mergeable; if it is not, compiling this says why.
template <class T>
inline constexpr bool require_mergeable = std::is_empty_v<RequireMergeable<T>> && is_mergeable_v<T>;

template <class... Parts>
struct RequireMergeable<std::tuple<Parts...>> {
  static_assert((require_mergeable<Parts> && ...));
};

/// `into.merge(from)`, for tuples too.
template <class T>
void merge_into(T& into, const T& from) {
  if constexpr (require_mergeable<T>) into.merge(from);
}

template <class... Parts>
void merge_into(std::tuple<Parts...>& into, const std::tuple<Parts...>& from) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (merge_into(std::get<I>(into), std::get<I>(from)), ...);
  }(std::index_sequence_for<Parts...>{});
}

}  // namespace splitkey
