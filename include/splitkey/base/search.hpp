#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace splitkey::detail {

/// Two words that compare as one, without a branch.
__extension__ using Uint128 = unsigned __int128;
__extension__ using Int128 = __int128;

constexpr Uint128 make_uint128(std::uint64_t high, std::uint64_t low) {
  return Uint128{high} << 64 | low;
}

/// As `std::identity`, which is in the large header <functional>.
struct Identity {
  template <class T>
  const T& operator()(const T& value) const {
    return value;  // NOLINT(bugprone-return-const-ref-from-parameter)
  }
};

struct AlwaysTrue {
  template <class T>
  bool operator()(const T& /*value*/) const {
    return true;
  }
};

/// Whether each element is less than the next.
template <class Range>
bool is_strictly_sorted(const Range& range) {
  const auto is_out_of_order = [](const auto& a, const auto& b) { return !(a < b); };
  return std::adjacent_find(range.begin(), range.end(), is_out_of_order) == range.end();
}

/// A condition as all zeros or all ones. Compilers turn arithmetic on it into neither branches nor
/// partial-register writes, as they do with a `bool`.
using Mask = std::uintptr_t;
inline constexpr Mask kAllOnes = ~Mask{0};

[[gnu::always_inline]] constexpr Mask to_mask(bool condition) { return -Mask{condition}; }

/// `condition ? if_true : if_false`.
template <class T>
[[gnu::always_inline]] inline T* select_pointer(Mask condition, T* if_true, T* if_false) {
  const auto a = reinterpret_cast<std::uintptr_t>(if_true);
  const auto b = reinterpret_cast<std::uintptr_t>(if_false);
  return reinterpret_cast<T*>(b ^ ((a ^ b) & condition));  // NOLINT(performance-no-int-to-ptr)
}

/// `condition ? pointer + 1 : pointer`.
template <class T>
[[gnu::always_inline]] inline T* advance_if(Mask condition, T* pointer) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(pointer) + (sizeof(T) & condition));
}

/// Hides a value from the optimizer, at no cost. GCC then neither vectorizes a short loop over it,
/// nor replaces the loop with a call or a string instruction, all of which are slow to start.
template <class T>
[[gnu::always_inline]] inline void make_opaque(T& value) {
  __asm__("" : "+r"(value));
}

/// The first element for which `is_before` is false. It has no data-dependent branch.
template <class T, class Predicate>
[[gnu::always_inline]] inline const T* find_partition_point(std::span<const T> sorted,
                                                            Predicate is_before) {
  const T* first = sorted.data();
  if (sorted.empty()) return first;
  for (std::size_t size = sorted.size(); size > 1; size -= size / 2)
    first += (size / 2) & -static_cast<std::size_t>(is_before(first[size / 2 - 1]));
  return first + static_cast<std::size_t>(is_before(*first));
}

}  // namespace splitkey::detail
