#include "splitkey/types/detail/causal_context.hpp"

#include <algorithm>
#include <utility>

#include "splitkey/algebra/error.hpp"
#include "splitkey/base/merge_kernel.hpp"
#include "splitkey/base/tree_builder.hpp"

namespace splitkey::detail {
namespace {

bool has_same_slot(Dot a, Dot b) { return (a ^ b) >> kSequenceBits == 0; }

// The first choice of a lane with a small id is that id, as it usually is in a message.
Dot hash_to_slot(Lane lane, std::uint64_t attempt) {
  if (attempt == 0 && lane.id >> (64 - kSequenceBits) == 0) return lane.id << kSequenceBits;
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  const std::uint64_t hash = (lane.id ^ lane.id >> 32) * (kMultiplier + 2 * attempt);
  return ((hash ^ hash >> 29) + attempt) * kMultiplier & ~kSequenceMask;
}

/// The records of a tree, which are in `copy` unless the tree is flat.
template <class Layout>
std::span<const LaneRange> get_as_array(const Tree<Layout>& tree, SmallVector<LaneRange, 1>& copy) {
  if (tree.is_flat()) return tree.get_flat_records();
  copy.resize(tree.size());
  std::copy(tree.begin(), tree.end(), copy.data());
  return copy;
}

}  // namespace

const LaneRange* CausalContext::find_last_range(Dot dot) const {
  const LaneRange* const range = ranges_.seek(~(dot | kSequenceMask)).record;
  return range != nullptr && has_same_slot(range->first, dot) ? range : nullptr;
}

Dot CausalContext::find_last_dot(Lane lane) const {
  for (std::uint64_t attempt = 0;; ++attempt) {
    const Dot slot = hash_to_slot(lane, attempt);
    const LaneRange* const range = find_last_range(slot);
    if (range == nullptr) return slot;
    if (range->lane == lane) return range->last;
  }
}

Dot CausalContext::find_slot(Lane lane) const { return find_last_dot(lane) & ~kSequenceMask; }

Dot CausalContext::get_next_dot(Lane lane) const {
  const Dot last = find_last_dot(lane);
  if ((last & kSequenceMask) == kSequenceMask)
    throw Overflow("this lane has made its last insert; take Lane::fresh()");
  if ((last & kSequenceMask) == 0) check_lane_count(ranges_, 1);
  return last + 1;
}

const LaneRange* CausalContext::find_range(Dot dot) const {
  const LaneRange* const range = ranges_.seek(~dot).record;
  return range != nullptr && dot <= range->last ? range : nullptr;
}

// No dot has the sequence number 0, so ranges in two slots are never adjacent.
void CausalContext::add(LaneRange range) {
  for (;;) {
    const Dot successor = range.last + ((range.last & kSequenceMask) != kSequenceMask);
    const auto cursor = ranges_.seek(~successor);
    const LaneRange* const neighbor = cursor.record;
    if (neighbor == nullptr || neighbor->last < range.first - 1) {
      if (find_last_range(range.first) == nullptr) check_lane_count(ranges_, 1);
      ranges_.insert(cursor, range);
      return;
    }
    range.last = std::max(range.last, neighbor->last);
    if (neighbor->first <= range.first) {
      ranges_.edit(cursor).last = range.last;
      return;
    }
    ranges_.erase(cursor);
  }
}

// A lane with two slots is found too: another lane holds its first slot in one context.
bool CausalContext::is_compatible(const CausalContext& other) const {
  return std::ranges::all_of(other.ranges_, [&](const LaneRange& range) {
    const LaneRange* const own = find_last_range(range.first);
    return own == nullptr || own->lane == range.lane;
  });
}

bool CausalContext::assign_union(const CausalContext& left, const CausalContext& right,
                                 SmallVector<DotRange>& common) {
  static constexpr LaneRange kEnd{};
  SmallVector<LaneRange, 1> left_copy;
  SmallVector<LaneRange, 1> right_copy;
  InputCursor a(get_as_array(left.ranges_, left_copy));
  InputCursor b(get_as_array(right.ranges_, right_copy));
  const std::size_t count = a.size() + b.size();
  SmallVector<LaneRange> ranges(count);
  LaneRange* end = ranges.data();
  for (std::size_t i = 0; i < count; ++i) {
    const LaneRange* const x = select_pointer(to_mask(a.next == a.end), &kEnd, a.next);
    const LaneRange* const y = select_pointer(to_mask(b.next == b.end), &kEnd, b.next);
    const Mask is_left = to_mask(x->last > y->last);
    const LaneRange& range = *select_pointer(is_left, x, y);
    a.next = advance_if(is_left, a.next);
    b.next = advance_if(~is_left, b.next);
    if (i > 0 && has_same_slot(range.first, end[-1].first)) {
      LaneRange& previous = end[-1];
      if (range.lane != previous.lane) return false;
      if (range.last >= previous.first)
        common.push_back({std::max(range.first, previous.first), range.last});
      if (range.last >= previous.first - 1) {
        previous.first = std::min(previous.first, range.first);
        continue;
      }
    }
    *end++ = range;
  }
  ranges.resize(static_cast<std::size_t>(end - ranges.data()));
  if (ranges.size() <= Layout::kInlineCapacity) {
    ranges_.assign_inline(ranges.data(), ranges.size());
  } else {
    ranges_ = build_tree<Layout>(ranges);
    check_lane_count(ranges_, 0);
  }
  return true;
}

std::uint64_t CausalContext::count_dots(std::uint64_t limit) const {
  std::uint64_t count = 0;
  for (TreeReader reader(ranges_); !reader.is_at_end() && count <= limit; reader.skip(1))
    count += reader.get_run().front().last - reader.get_run().front().first + 1;
  return count;
}

void CausalContext::check_lane_count(const Tree<Layout>& ranges, std::size_t new_lane_count) {
  if (ranges.size() + new_lane_count <= kMaxLaneCount) return;
  std::size_t count = new_lane_count;
  const LaneRange* previous = nullptr;
  for (const LaneRange& range : ranges) {
    count += previous == nullptr || previous->lane != range.lane;
    previous = &range;
  }
  if (count > kMaxLaneCount) throw Overflow("a Set can have at most 8,000,000 lanes");
}

}  // namespace splitkey::detail
