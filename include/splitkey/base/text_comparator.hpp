#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "splitkey/base/merge_kernel.hpp"

namespace splitkey::detail {

/// How many bytes `abbreviate_text` reads, whatever the size of the text.
inline constexpr std::size_t kAbbreviationSize = 16;

inline std::uint64_t load_big_endian(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return __builtin_bswap64(word);
}

/// For each size up to 16: ones in that many high bytes, but never in the lowest.
inline constexpr auto kAbbreviationMasks = [] {
  std::array<Uint128, kAbbreviationSize + 1> masks{};
  for (std::size_t size = 1; size <= kAbbreviationSize; ++size)
    masks[size] = ~Uint128{0} << 8 * std::max<std::size_t>(kAbbreviationSize - size, 1);
  return masks;
}();

/// Up to 15 bytes, padded with zeros, and then their number (16 for more). Abbreviations that
/// differ are in the order of their texts.
[[gnu::always_inline]] inline Uint128 abbreviate_text(const char* bytes, std::size_t size) {
  size = std::min(size, kAbbreviationSize);
  return (make_uint128(load_big_endian(bytes), load_big_endian(bytes + 8)) &
          kAbbreviationMasks[size]) |
         size;
}

/// `abbreviate_text` of a text after which nothing may be read.
inline Uint128 abbreviate_unpadded_text(std::string_view text) {
  char padded[kAbbreviationSize] = {};
  return abbreviate_text(padded, text.copy(padded, kAbbreviationSize));
}

/// For texts that are in leaves.
inline std::size_t get_common_prefix_size(std::string_view a, std::string_view b) {
  const std::size_t min_size = std::min(a.size(), b.size());
  for (std::size_t size = 0; size < min_size; size += 8) {
    const std::uint64_t difference =
        load_big_endian(a.data() + size) ^ load_big_endian(b.data() + size);
    if (difference != 0)
      return std::min(min_size, size + static_cast<std::size_t>(__builtin_clzll(difference)) / 8);
  }
  return min_size;
}

/// Orders texts that are in leaves by the 15 bytes after a common prefix, without a branch. It
/// reads further only if those are equal.
class TextComparator {
 public:
  /// Sets the prefix from the first and last texts of two sorted arrays.
  void set_bounds(std::string_view left_first, std::string_view left_last,
                  std::string_view right_first, std::string_view right_last) {
    prefix_size_ = std::min({get_common_prefix_size(left_first, left_last),
                             get_common_prefix_size(left_first, right_first),
                             get_common_prefix_size(left_first, right_last)});
  }

  [[nodiscard]] [[gnu::always_inline]] Order compare(std::string_view left,
                                                     std::string_view right) const {
    const Uint128 a = abbreviate_text(left.data() + prefix_size_, left.size() - prefix_size_);
    const Uint128 b = abbreviate_text(right.data() + prefix_size_, right.size() - prefix_size_);
    if (((a ^ b) | (~a & kAbbreviationSize)) == 0) [[unlikely]] {
      const int order = left.compare(right);
      return {to_mask(order < 0), to_mask(order > 0)};
    }
    return {to_mask(a < b), to_mask(b < a)};
  }

 private:
  std::size_t prefix_size_ = 0;
};

}  // namespace splitkey::detail
