#pragma once

// Converts a set between its two numberings of dots: by hash slot in memory, and by the lane's
// index in messages.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include "splitkey/algebra/error.hpp"
#include "splitkey/base/tree_builder.hpp"
#include "splitkey/types/detail/add_wins_set.hpp"

namespace splitkey::detail {

/// Restores the order of entries whose dots were renumbered.
template <class Entry>
void sort_equal_members(std::span<Entry> entries) {
  for (auto next = entries.begin();
       (next = std::ranges::adjacent_find(next, entries.end(), {}, &Entry::member)) !=
       entries.end();) {
    const auto first = next;
    while (next != entries.end() && next->member == first->member) ++next;
    std::sort(first, next);
  }
}

template <class M>
SetParts<M, Vector> number_dots_by_lane(const CausalContext& context,
                                        const Tree<SetLayout<M>>& entries) {
  using Entry = SetEntry<ViewOf<M>>;
  std::vector<LaneRange> ranges(context.get_ranges().begin(), context.get_ranges().end());
  std::ranges::sort(
      ranges, {}, [](const LaneRange& range) { return make_uint128(range.lane.id, range.first); });

  // A hash table of each lane's slot in memory, plus 1, and its slot in the message.
  std::vector<std::pair<Dot, Dot>> slots(std::bit_ceil(4 * ranges.size() + 64));
  const auto find_slot = [&](Dot dot) -> auto& {
    std::size_t index = (dot >> kSequenceBits) * 0x9e3779b97f4a7c15 >> 32;
    while (slots[index &= slots.size() - 1].first != (dot & ~kSequenceMask) + 1 &&
           slots[index].first != 0)
      ++index;
    return slots[index];
  };
  const auto renumber = [&](Dot dot) { return find_slot(dot).second | (dot & kSequenceMask); };

  SetParts<M, Vector> parts;
  parts.ranges.reserve(ranges.size());
  for (const LaneRange& range : ranges) {
    if (parts.lanes.empty() || parts.lanes.back() != range.lane) {
      find_slot(range.first) = {(range.first & ~kSequenceMask) + 1, parts.lanes.size()
                                                                        << kSequenceBits};
      parts.lanes.push_back(range.lane);
    }
    parts.ranges.push_back({renumber(range.first), renumber(range.last)});
  }
  parts.entries.reserve(entries.size());
  entries.for_each_leaf([&](std::span<const Entry> records, const Node*) {
    for (const Entry& entry : records) parts.entries.push_back({entry.member, renumber(entry.dot)});
  });
  sort_equal_members(std::span(parts.entries));
  return parts;
}

/// One lane of a message.
struct ImportedLane {
  Dot slot_difference;  ///< xor of its slots in the message and in memory
  DotRange last_range;
  std::uint64_t last_range_size;
};

/// Sets `context`, which is empty, to one that is compatible with `target`.
inline void import_context(std::span<const Lane> lanes, std::span<const DotRange> ranges,
                           CausalContext target, CausalContext& context,
                           SmallVector<ImportedLane>& imported) {
  const auto require = [](bool condition) {
    if (!condition)
      throw InvalidArgument("the set's lanes and ranges are out of order or do not match");
  };
  require(lanes.size() <= CausalContext::kMaxLaneCount && is_strictly_sorted(lanes));
  for (const DotRange range : ranges) {
    const std::size_t index = range.first >> kSequenceBits;
    require((range.first & kSequenceMask) != 0 && range.first <= range.last &&
            range.last >> kSequenceBits == index && index < lanes.size());
    if (index == imported.size()) {
      const Dot slot = target.find_slot(lanes[index]);
      target.add({slot + 1, slot + 1, lanes[index]});
      imported.push_back({slot ^ index << kSequenceBits, {}, 0});
    } else {
      require(index + 1 == imported.size() && range.first - 1 > imported[index].last_range.last);
    }
    imported[index].last_range = range;
    imported[index].last_range_size = range.last - range.first + 1;
    context.add({range.first ^ imported[index].slot_difference,
                 range.last ^ imported[index].slot_difference, lanes[index]});
  }
  require(imported.size() == lanes.size());
}

/// Validates and renumbers the entries of a message, in batches. It throws `InvalidArgument`.
template <class M>
class EntryImporter {
 public:
  using Entry = SetEntry<ViewOf<M>>;

  /// Sets `context`, which is empty, to the message's, in a numbering compatible with `target`.
  EntryImporter(const SetParts<M, ConstSpan>& parts, const CausalContext& target,
                CausalContext& context)
      : unread_(parts.entries), context_(context) {
    import_context(parts.lanes, parts.ranges, target, context, lanes_);
  }

  /// Valid until the next call, and empty at the end.
  std::span<const Entry> read_batch() {
    if (unread_.empty()) return {};
    // A batch has all the entries of its last member, since their order depends on the numbering.
    std::size_t size = std::min(kBatchSize, unread_.size());
    while (size < unread_.size() && !(unread_[size - 1].member < unread_[size].member)) ++size;
    batch_.resize(size);
    const std::size_t previous_duplicate_count = duplicate_count_;
    const Entry* const input = unread_.data();
    for (std::size_t i = 0; i < size; ++i) {
      i += renumber_ascending_entries(input + i, size - i - 1, batch_.data() + i);
      if (i + 1 < size) {
        require(input[i] < input[i + 1]);
        duplicate_count_ += input[i].member == input[i + 1].member;
      }
      require(input[i].dot >> kSequenceBits < lanes_.size());
      batch_[i] = {input[i].member,
                   input[i].dot ^ lanes_[input[i].dot >> kSequenceBits].slot_difference};
      require(context_.find_range(batch_[i].dot) != nullptr);
    }
    if (duplicate_count_ != previous_duplicate_count) sort_equal_members(std::span<Entry>(batch_));
    unread_ = unread_.subspan(size);
    return batch_;
  }

  /// How many entries so far have the member of the entry before.
  [[nodiscard]] std::size_t get_duplicate_count() const { return duplicate_count_; }

 private:
  static constexpr std::size_t kBatchSize = 1024;

  static void require(bool condition) {
    if (!condition)
      throw InvalidArgument("the set's entries are out of order, or name inserts it has not seen");
  }

  /// Renumbers entries while each is in its lane's last range and has a lesser member than the next
  /// one. Returns their number.
  [[gnu::noinline]] std::size_t renumber_ascending_entries(const Entry* input,
                                                           std::size_t max_count,
                                                           Entry* output) const {
    const std::span<const ImportedLane> lanes = lanes_;
    const Entry* next = input;
#pragma GCC unroll 4
    for (const Entry* const end = input + max_count; next != end; ++next, ++output) {
      const Entry entry = *next;
      if (entry.dot >> kSequenceBits >= lanes.size() || !(entry.member < next[1].member)) break;
      const ImportedLane& lane = lanes[entry.dot >> kSequenceBits];
      if (entry.dot - lane.last_range.first >= lane.last_range_size) break;
      output->member = entry.member;
      make_opaque(output);
      output->dot = entry.dot ^ lane.slot_difference;
    }
    return static_cast<std::size_t>(next - input);
  }

  std::span<const Entry> unread_;
  const CausalContext& context_;
  std::size_t duplicate_count_ = 0;
  SmallVector<ImportedLane> lanes_;
  SmallVector<Entry, kBatchSize> batch_;
};

}  // namespace splitkey::detail
