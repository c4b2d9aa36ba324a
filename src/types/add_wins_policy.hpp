#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <string>
#include <type_traits>

#include "splitkey/base/merge_kernel.hpp"
#include "splitkey/base/small_vector.hpp"
#include "splitkey/base/text_comparator.hpp"
#include "splitkey/types/detail/set_entry.hpp"

namespace splitkey::detail {

/// Tests whether a dot is in some ranges, usually with one load and no unpredictable branch.
class DotFilter {
 public:
  struct Bucket {
    Dot first;
    std::uint64_t count;
  };

  /// `ranges` descend. They and `buckets` must outlive the filter and its copies.
  DotFilter(std::span<const DotRange> ranges, std::size_t lookup_count,
            SmallVector<Bucket>& buckets)
      : ranges_(ranges) {
    const std::size_t size =
        ranges.size() <= 1
            ? 1
            : std::bit_ceil(
                  std::max(4 * ranges.size(), std::min<std::size_t>(lookup_count / 16, 1024)));
    buckets.resize(size);
    std::fill(buckets.begin(), buckets.end(), Bucket{});
    buckets_ = buckets.data();
    mask_ = size - 1;
    for (const auto [first, last] : ranges) {
      Bucket& bucket = buckets[first >> kSequenceBits & mask_];
      bucket = {first, bucket.count == 0 ? last - first + 1 : kCollision};
    }
  }

  [[nodiscard]] [[gnu::always_inline]] bool contains(Dot dot) const {
    const Bucket& bucket = buckets_[dot >> kSequenceBits & mask_];
    if (bucket.count == kCollision) [[unlikely]]
      return search_ranges(ranges_, dot);
    return dot - bucket.first < bucket.count;
  }

 private:
  static constexpr std::uint64_t kCollision = ~std::uint64_t{0};

  [[gnu::noinline]] static bool search_ranges(std::span<const DotRange> ranges, Dot dot) {
    const DotRange* const range =
        find_partition_point(ranges, [&](const DotRange& r) { return r.first > dot; });
    return range != ranges.data() + ranges.size() && dot <= range->last;
  }

  std::span<const DotRange> ranges_;
  const Bucket* buckets_;
  std::size_t mask_;
};

/// The union of entries, which is the merge of sets that have seen no dot in common.
template <class M>
struct EntryPolicy : UnionPolicy<SetLayout<M>> {
  using Entry = RecordOf<SetLayout<M>>;

  void set_inputs(std::span<const Entry> left, std::span<const Entry> right) {
    if constexpr (!std::is_integral_v<M>)
      comparator.set_bounds(left.front().member, left.back().member, right.front().member,
                            right.back().member);
  }

  [[nodiscard]] [[gnu::always_inline]] Order compare_members(const Entry& left,
                                                             const Entry& right) const {
    if constexpr (std::is_integral_v<M>) {
      return {to_mask(left.member < right.member), to_mask(right.member < left.member)};
    } else {
      return comparator.compare(left.member, right.member);
    }
  }

  /// No entry is in both inputs.
  [[gnu::always_inline]] Order compare(const Entry& left, const Entry& right) {
    const Order order = compare_members(left, right);
    has_repeated_member |= order.is_equal();
    const Mask is_less = order.is_less | (~order.is_greater & to_mask(left.dot < right.dot));
    return {is_less, ~is_less};
  }

  TextComparator comparator;
  /// Whether a member has different dots in the two inputs, so that the result may hold it twice.
  Mask has_repeated_member = 0;
};

/// An entry that only one replica holds was erased by the other, if both have seen its dot.
template <class M>
struct AddWinsPolicy : EntryPolicy<M> {
  using Entry = RecordOf<SetLayout<M>>;

  explicit AddWinsPolicy(DotFilter filter) : common_dots(filter) {}

  [[gnu::always_inline]] Order compare(const Entry& left, const Entry& right) {
    const Order order = this->compare_members(left, right);
    if (((left.dot ^ right.dot) & order.is_equal()) == 0) [[likely]]
      return order;
    this->has_repeated_member = kAllOnes;
    return {to_mask(left.dot < right.dot), to_mask(right.dot < left.dot)};
  }

  [[nodiscard]] [[gnu::always_inline]] bool is_kept(const Entry& entry) const {
    return !common_dots.contains(entry.dot);
  }

  void run_kernel(MergeCursor<Entry>& cursor, MergePrefetcher& prefetcher)
    requires std::is_integral_v<M>;

  DotFilter common_dots;
};

}  // namespace splitkey::detail
