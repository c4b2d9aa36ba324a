// The merge of counters that have the same lanes, as replicas usually do.

#include "splitkey/types/counter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/counter_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splitkey::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Merges records with equal indexes while their lanes are equal, and returns their number.
std::size_t merge_equal_lanes(const LanePartial<Sum>* left, const LanePartial<Sum>* right,
                              std::size_t max_count, LanePartial<Sum>* output,
                              MergePrefetcher& prefetcher) {
  static_assert(sizeof(LanePartial<Sum>) == 3 * sizeof(std::int64_t));
  const hn::ScalableTag<std::int64_t> d;
  const hn::RebindToUnsigned<decltype(d)> unsigned_d;
  std::size_t count = 0;
  for (; count + hn::Lanes(d) <= max_count; count += hn::Lanes(d)) {
    hn::Vec<decltype(d)> a[3];
    hn::Vec<decltype(d)> b[3];
    hn::LoadInterleaved3(d, reinterpret_cast<const std::int64_t*>(left + count), a[0], a[1], a[2]);
    hn::LoadInterleaved3(d, reinterpret_cast<const std::int64_t*>(right + count), b[0], b[1], b[2]);
    if (!hn::AllTrue(d, hn::Eq(a[0], b[0]))) break;
    const auto is_newer =
        hn::RebindMask(d, hn::Lt(hn::BitCast(unsigned_d, a[1]), hn::BitCast(unsigned_d, b[1])));
    const auto is_right = hn::Or(is_newer, hn::And(hn::Eq(a[1], b[1]), hn::Lt(a[2], b[2])));
    hn::StoreInterleaved3(a[0], hn::IfThenElse(is_right, b[1], a[1]),
                          hn::IfThenElse(is_right, b[2], a[2]), d,
                          reinterpret_cast<std::int64_t*>(output + count));
    prefetcher.left.prefetch_counterparts(left + count, hn::MaxLanes(d));
    prefetcher.right.prefetch_counterparts(right + count, hn::MaxLanes(d));
  }
  return count;
}

}  // namespace splitkey::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splitkey::detail {

HWY_EXPORT(merge_equal_lanes);

void LanePolicy<Sum>::run_kernel(MergeCursor<Record>& cursor, MergePrefetcher& prefetcher) {
  const std::size_t max_count =
      std::min({cursor.left.size(), cursor.right.size(), cursor.output.size()});
  const std::size_t count = HWY_DYNAMIC_DISPATCH(merge_equal_lanes)(
      cursor.left.next, cursor.right.next, max_count, cursor.output.next, prefetcher);
  cursor.left.next += count;
  cursor.right.next += count;
  cursor.output.next += count;
  LanePolicy policy;
  merge_until_exhausted(policy, cursor, prefetcher);
}

}  // namespace splitkey::detail
#endif
