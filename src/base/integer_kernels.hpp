#pragma once

// Unions of arrays of integers.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "splitkey/base/leaf_prefetcher.hpp"
#include "splitkey/base/search.hpp"
#include "splitkey/base/small_vector.hpp"

namespace splitkey::detail {

/// Memory that will be read soon, which a kernel prefetches while it computes.
class PrefetchQueue {
 public:
  void clear() {
    blocks_.resize(0);
    next_ = end_;
  }

  /// Only between `clear` and the next prefetch.
  void add_range(std::span<const std::byte> bytes) {
    const std::size_t count = (bytes.size() + kBlockSize - 1) / kBlockSize;
    blocks_.resize(blocks_.size() + count);
    const std::byte** const blocks = blocks_.end() - count;
    for (std::size_t i = 0; i < count; ++i) blocks[i] = &bytes[i * kBlockSize];
    next_ = blocks_.begin();
    end_ = blocks_.end();
  }

  [[gnu::always_inline]] void prefetch_block() {
    if (next_ == end_) return;
    prefetch_lines(reinterpret_cast<std::uintptr_t>(*next_++), kBlockSize / kCacheLineSize);
  }

 private:
  static constexpr std::size_t kBlockSize = 6 * kCacheLineSize;

  SmallVector<const std::byte*, 256> blocks_;
  const std::byte* const* next_ = nullptr;
  const std::byte* const* end_ = nullptr;
};

/// The union of two sorted arrays, as four merges of consecutive key ranges that run interleaved.
///
/// Each step of a branchless merge waits for the loads of the step before, which leaves most of a
/// core idle. Independent merges fill it. With 64-bit ids that is faster than a bitonic network in
/// AVX2, which has no 64-bit minimum.
template <class T>
class InterleavedUnion {
 public:
  static constexpr std::size_t kStreamCount = 4;
  /// How many ids must follow each input. `write_padding` writes them.
  static constexpr std::size_t kInputPadding = 8;
  /// How many ids the output must hold, beyond the sizes of the inputs.
  static constexpr std::size_t kOutputPadding = kStreamCount * kInputPadding;

  using Parts = std::array<std::span<const T>, kStreamCount>;

  static void write_padding(T* end) {
    std::fill_n(end, kInputPadding, std::numeric_limits<T>::max());
  }

  /// Neither input is empty, and both are in one array. The union is the concatenation of the
  /// parts, and `allocate(count)` returns the space for each part in turn.
  template <class Allocate>
  static Parts merge(std::span<const T> left, std::span<const T> right, Allocate allocate,
                     PrefetchQueue& prefetches) {
    // The padding may equal the greatest id, so that is excluded from the ranges and appended.
    const T max_id = std::max(left.back(), right.back());
    const bool has_negative_id = std::cmp_less(std::min(left.front(), right.front()), 0);
    left = left.first(left.size() - (left.back() == max_id));
    right = right.first(right.size() - (right.back() == max_id));

    std::array<Stream, kStreamCount + 1> bounds = partition(left, right);
    std::array<Stream, kStreamCount> streams;
    for (std::size_t i = 0; i < kStreamCount; ++i) {
      const std::ptrdiff_t count =
          (bounds[i + 1].left - bounds[i].left) + (bounds[i + 1].right - bounds[i].right);
      bounds[i].output = allocate(static_cast<std::size_t>(count) + kInputPadding);
      streams[i] = bounds[i];
    }
    for (;;) {
      // A finished stream repeats the work of an unfinished one.
      std::size_t step_count = std::numeric_limits<std::size_t>::max();
      std::array<Stream*, kStreamCount> sources{};
      Stream* unfinished = nullptr;
      for (std::size_t i = 0; i < kStreamCount; ++i) {
        const std::ptrdiff_t min_step_count =
            std::max(bounds[i + 1].left - streams[i].left, bounds[i + 1].right - streams[i].right);
        if (min_step_count <= 0) continue;
        sources[i] = unfinished = &streams[i];
        step_count = std::min(step_count, static_cast<std::size_t>(min_step_count));
      }
      if (unfinished == nullptr) break;
      for (Stream*& source : sources) source = source != nullptr ? source : unfinished;
      // Unsigned comparisons take fewer instructions.
      (has_negative_id ? run_steps<T>
                       : run_steps<std::make_unsigned_t<T>>)(sources,
                                                             (step_count + kUnrollCount - 1) /
                                                                 kUnrollCount * kUnrollCount,
                                                             prefetches);
    }

    Parts parts;
    for (std::size_t i = 0; i < kStreamCount; ++i) {
      const T limit = std::min(*bounds[i + 1].left, *bounds[i + 1].right);
      T* end = streams[i].output;
      while (end != bounds[i].output && end[-1] >= limit) --end;
      if (i + 1 == kStreamCount) *end++ = max_id;
      parts[i] = {bounds[i].output, end};
    }
    return parts;
  }

  /// Writes the union as one array at `output`, and returns its end.
  static T* merge_contiguous(std::span<const T> left, std::span<const T> right, T* output,
                             PrefetchQueue& prefetches) {
    const Parts parts = merge(
        left, right,
        [next = output](std::size_t count) mutable { return std::exchange(next, next + count); },
        prefetches);
    output += parts[0].size();
    for (const auto part : std::span(parts).subspan(1))
      output = std::copy(part.begin(), part.end(), output);
    return output;
  }

 private:
  static constexpr std::size_t kUnrollCount = 8;

  struct Stream {
    const T* left;
    const T* right;
    T* output;
  };

  /// Where each range starts. The ranges have equal numbers of ids, and no id is in two of them.
  static std::array<Stream, kStreamCount + 1> partition(std::span<const T> left,
                                                        std::span<const T> right) {
    std::array<Stream, kStreamCount + 1> bounds;
    const std::size_t total = left.size() + right.size();
    for (std::size_t i = 0; i <= kStreamCount; ++i) {
      const std::size_t rank = total * i / kStreamCount;
      const std::size_t first = rank - std::min(rank, right.size());
      const T* const from_left = find_partition_point(
          left.subspan(first, std::min(rank, left.size()) - first), [&](const T& id) {
            return id <= right[rank - 1 - static_cast<std::size_t>(&id - left.data())];
          });
      const T* from_right =
          right.data() + (rank - static_cast<std::size_t>(from_left - left.data()));
      from_right += from_left != left.data() && from_left[-1] == *from_right;
      bounds[i] = {from_left, from_right, nullptr};
    }
    return bounds;
  }

  // A step advances both inputs, by advancing `base`, and then moves back the one with the greater
  // id. That takes two instructions for each input, and few enough registers for four streams.
  template <class Compared>
  [[gnu::noinline]] static void run_steps(const std::array<Stream*, kStreamCount>& streams,
                                          std::size_t step_count, PrefetchQueue& prefetches) {
    // All addresses are relative to `base`, which saves a register for each output.
    auto base = reinterpret_cast<std::uintptr_t>(streams[0]->left);
    const auto get_index = [&](const T* id) {
      return static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(id) - base) /
             std::ptrdiff_t{sizeof(T)};
    };
    const auto get_id = [&](std::ptrdiff_t index) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<T*>(base + static_cast<std::uintptr_t>(index) * sizeof(T));
    };
    std::ptrdiff_t left[kStreamCount];
    std::ptrdiff_t right[kStreamCount];
    std::ptrdiff_t output[kStreamCount];
    for (std::size_t i = 0; i < kStreamCount; ++i) {
      left[i] = get_index(streams[i]->left);
      right[i] = get_index(streams[i]->right);
      output[i] = get_index(streams[i]->output);
    }
    for (const std::uintptr_t end = base + step_count * sizeof(T); base != end;
         base += kUnrollCount * sizeof(T)) {
      make_opaque(base);  // keeps GCC from giving each output a pointer of its own
      prefetches.prefetch_block();
#pragma GCC unroll 8
      for (std::ptrdiff_t offset = 0; offset < std::ptrdiff_t{kUnrollCount}; ++offset) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kStreamCount; ++i) {
          const auto x = static_cast<Compared>(*get_id(left[i] + offset));
          const auto y = static_cast<Compared>(*get_id(right[i] + offset));
          left[i] -= y < x;
          right[i] -= x < y;
          *get_id(output[i] + offset) = static_cast<T>(x < y ? x : y);
        }
      }
    }
    for (std::size_t i = 0; i < kStreamCount; ++i)
      *streams[i] = {get_id(left[i]), get_id(right[i]), get_id(output[i])};
  }
};

/// Sorts ids from `min_id` to `max_id` by their leading bits in two counting passes, and then each
/// group that is still out of order. `scratch` has the size of `ids`.
template <class T>
void sort_ids(std::span<T> ids, T min_id, T max_id, T* scratch, PrefetchQueue& prefetches) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr int kMaxDigitBits = 11;
  const auto get_offset = [=](T id) {
    return static_cast<Unsigned>(static_cast<Unsigned>(id) - static_cast<Unsigned>(min_id));
  };
  const int digit_bits =
      std::min(static_cast<int>(std::bit_width(ids.size()) + 6) / 2, kMaxDigitBits);
  const int shift =
      std::max(static_cast<int>(std::bit_width(get_offset(max_id))) - 2 * digit_bits, 0);
  const auto get_prefix = [=](T id) { return static_cast<std::size_t>(get_offset(id) >> shift); };
  const std::size_t digit_count = std::size_t{1} << digit_bits;

  std::uint32_t low_starts[1 << kMaxDigitBits];
  std::uint32_t high_starts[1 << kMaxDigitBits];
  std::fill_n(low_starts, digit_count, 0);
  std::fill_n(high_starts, digit_count, 0);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const T id = ids[i];
    if (i % 32 == 0) prefetches.prefetch_block();
    ++low_starts[get_prefix(id) & (digit_count - 1)];
    ++high_starts[get_prefix(id) >> digit_bits];
  }
  for (std::uint32_t digit = 0, low = 0, high = 0; digit < digit_count; ++digit) {
    low += std::exchange(low_starts[digit], low);
    high += std::exchange(high_starts[digit], high);
  }
  for (const T id : ids) scratch[low_starts[get_prefix(id) & (digit_count - 1)]++] = id;
  for (const T id : std::span(scratch, ids.size()))
    ids[high_starts[get_prefix(id) >> digit_bits]++] = id;

  for (auto next = ids.begin(); (next = std::is_sorted_until(next, ids.end())) != ids.end();) {
    const std::size_t prefix = get_prefix(*next);
    auto first = next;
    while (first != ids.begin() && get_prefix(first[-1]) == prefix) --first;
    while (next != ids.end() && get_prefix(*next) == prefix) ++next;
    if (next - first <= 32) {
      std::sort(first, next);
    } else {
      const auto [least, greatest] = std::minmax_element(first, next);
      sort_ids(std::span(first, next), *least, *greatest, scratch, prefetches);
    }
  }
}

}  // namespace splitkey::detail
