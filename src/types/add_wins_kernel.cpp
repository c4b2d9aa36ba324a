// The merge of two replicas of a `Set` of integers, most of whose entries are equal.

#include <bit>

#include "types/add_wins_policy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/add_wins_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splitkey::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kWindowSize = 8;

/// Copies `kWindowSize` entries from `left`, and returns how many leading words equal `right`'s.
template <class Entry>
HWY_INLINE std::size_t copy_equal_prefix(const Entry* left, const Entry* right, Entry* output) {
  constexpr hn::CappedTag<std::uint64_t, 8> d;
  constexpr std::size_t kLaneCount = hn::MaxLanes(d);
  constexpr std::size_t kVectorCount = 2 * kWindowSize / kLaneCount;
  hn::Vec<decltype(d)> words[kVectorCount];
  unsigned equal_bits = 0;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kVectorCount; ++i) {
    words[i] = hn::LoadU(d, reinterpret_cast<const std::uint64_t*>(left) + i * kLaneCount);
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(d,
                      hn::Eq(words[i], hn::LoadU(d, reinterpret_cast<const std::uint64_t*>(right) +
                                                        i * kLaneCount)),
                      bits);
    equal_bits += unsigned{bits[0]} << i * kLaneCount;
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kVectorCount; ++i)
    hn::StoreU(words[i], d, reinterpret_cast<std::uint64_t*>(output) + i * kLaneCount);
  return static_cast<std::size_t>(std::countr_one(equal_bits));
}

template <class M>
void merge_replicas(AddWinsPolicy<M>& shared_policy, MergeCursor<SetEntry<M>>& shared_cursor,
                    MergePrefetcher& prefetcher) {
  AddWinsPolicy<M> policy = shared_policy;
  MergeCursor<SetEntry<M>> cursor = shared_cursor;
  const auto advance = [&](std::size_t count) {
    cursor.left.next += count;
    cursor.right.next += count;
    cursor.output.next += count;
  };
  const auto has_window = [&](const auto& part) {
    return reinterpret_cast<std::uintptr_t>(part.next + kWindowSize) <=
           reinterpret_cast<std::uintptr_t>(part.end);
  };
  while (has_window(cursor.left) && has_window(cursor.right) && has_window(cursor.output)) {
    prefetcher.left.prefetch_counterparts(cursor.left.next, kWindowSize);
    prefetcher.right.prefetch_counterparts(cursor.right.next, kWindowSize);
    const std::size_t word_count =
        copy_equal_prefix(cursor.left.next, cursor.right.next, cursor.output.next);
    if (word_count == 2 * kWindowSize) {
      advance(kWindowSize);
    } else {
      advance(word_count / 2);
      merge_step(policy, policy.compare(*cursor.left.next, *cursor.right.next), cursor);
    }
  }
  while (cursor.can_step()) {
    const bool is_equal = (static_cast<Dot>(cursor.left.next->member ^ cursor.right.next->member) |
                           (cursor.left.next->dot ^ cursor.right.next->dot)) == 0;
    is_equal ? merge_step(policy, {0, 0}, cursor)
             : merge_step(policy, policy.compare(*cursor.left.next, *cursor.right.next), cursor);
  }
  shared_policy = policy;
  shared_cursor = cursor;
}

constexpr auto& merge_signed_replicas = merge_replicas<std::int64_t>;
constexpr auto& merge_unsigned_replicas = merge_replicas<std::uint64_t>;

}  // namespace splitkey::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splitkey::detail {

HWY_EXPORT(merge_signed_replicas);
HWY_EXPORT(merge_unsigned_replicas);

template <class M>
void AddWinsPolicy<M>::run_kernel(MergeCursor<Entry>& cursor, MergePrefetcher& prefetcher)
  requires std::is_integral_v<M>
{
  if constexpr (std::is_signed_v<M>) {
    HWY_DYNAMIC_DISPATCH(merge_signed_replicas)(*this, cursor, prefetcher);
  } else {
    HWY_DYNAMIC_DISPATCH(merge_unsigned_replicas)(*this, cursor, prefetcher);
  }
}

template struct AddWinsPolicy<std::int64_t>;
template struct AddWinsPolicy<std::uint64_t>;

}  // namespace splitkey::detail
#endif
