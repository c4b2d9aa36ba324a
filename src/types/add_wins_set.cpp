#include "splitkey/types/detail/add_wins_set.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "splitkey/base/multiway_merge.hpp"
#include "types/add_wins_policy.hpp"
#include "types/set_parts.hpp"

namespace splitkey::detail {
namespace {

/// A search target that is greater than only the entries of lesser members.
template <class View>
struct FirstEntryOf {
  View member;

  friend bool operator<(const SetEntry<View>& entry, const FirstEntryOf& target) {
    return entry.member < target.member;
  }
};

}  // namespace

template <class M>
AddWinsSet<M>::AddWinsSet(std::span<const AddWinsSet* const> sets, TaskRunner* runner) {
  if (sets.size() == 2) {
    assign_merge(*sets[0], *sets[1], runner);
    return;
  }
  // Sets that have seen no dot in common have erased nothing of each other's.
  bool is_disjoint = true;
  const auto get_context = [](const AddWinsSet& set) -> const CausalContext& {
    return set.context_;
  };
  context_ = merge_pairwise(ProjectedPointers<CausalContext>(sets, get_context).get(),
                            [&](const CausalContext& a, const CausalContext& b) {
                              CausalContext context;
                              SmallVector<DotRange> common_ranges;
                              is_disjoint = is_disjoint &&
                                            context.assign_union(a, b, common_ranges) &&
                                            common_ranges.empty();
                              return context;
                            });
  if (!is_disjoint) {
    *this = merge_pairwise(sets, [&](const AddWinsSet& a, const AddWinsSet& b) {
      return AddWinsSet(std::array{&a, &b}, runner);
    });
    return;
  }
  const auto get_entries = [](const AddWinsSet& set) -> const Entries& { return set.entries_; };
  entries_ = runner != nullptr ? merge_trees(sets, get_entries, EntryPolicy<M>(), *runner)
                               : merge_trees(sets, get_entries, EntryPolicy<M>());
  count_duplicates();
}

template <class M>
auto AddWinsSet<M>::seek_member(View member) const -> Cursor {
  return entries_.seek(FirstEntryOf<View>{member});
}

template <class M>
bool AddWinsSet<M>::contains(View member) const {
  const Entry* const entry = seek_member(member).record;
  return entry != nullptr && entry->member == member;
}

template <class M>
void AddWinsSet<M>::insert(Lane lane, View member, AddWinsSet* delta) {
  const Dot dot = context_.get_next_dot(lane);
  const Cursor cursor = seek_member(member);
  if (delta == nullptr && (cursor.record == nullptr || cursor.record->member != member)) {
    context_.add({dot, dot, lane});
    return add_entry(cursor, {member, dot});
  }
  const M copy(member);  // `member` may view a leaf that is about to be reallocated
  // The new entry comes first, so that a failed allocation cannot leave the member erased.
  context_.add({dot, dot, lane});
  add_entry(cursor, {copy, dot});
  if (delta != nullptr) delta->apply_change(lane, dot & kSequenceMask, copy, true);
  remove_entries(copy, dot, delta);
}

template <class M>
bool AddWinsSet<M>::erase(View member, AddWinsSet* delta) {
  const Cursor cursor = seek_member(member);
  if (cursor.record == nullptr || cursor.record->member != member) return false;
  if (delta == nullptr && duplicate_count_.count == 0) {
    entries_.erase(cursor);
    return true;
  }
  remove_entries(M(member), 0, delta);
  return true;
}

template <class M>
void AddWinsSet<M>::remove_entries(const M& member, Dot kept_dot, AddWinsSet* delta) {
  if (kept_dot != 0 && duplicate_count_.count == 0) return;
  SmallVector<Dot> dots;
  for (auto entry = entries_.get_iterator(seek_member(member));
       entry != TreeIterator<Entry>() && entry->member == member; ++entry) {
    if (entry->dot != kept_dot) dots.push_back(entry->dot);
  }
  for (const Dot dot : dots) {
    if (delta != nullptr)
      delta->apply_change(context_.find_range(dot)->lane, dot & kSequenceMask, member, false);
    remove_entry({member, dot});
  }
}

template <class M>
void AddWinsSet<M>::apply_change(Lane lane, std::uint64_t sequence, View member, bool is_insert) {
  const Dot dot = context_.find_slot(lane) | sequence;
  if (context_.find_range(dot) == nullptr) {
    context_.add({dot, dot, lane});
    if (is_insert) add_entry(seek_member(member), {member, dot});
  } else if (!is_insert) {
    remove_entry({member, dot});
  }
}

template <class M>
void AddWinsSet<M>::add_entry(const Cursor& cursor, Entry entry) {
  if (dot_index_.size() > 2 * entries_.size() + 64) dot_index_ = {};
  if (!dot_index_.empty()) dot_index_.insert_if_absent(entry);
  const bool is_duplicate = cursor.record != nullptr && cursor.record->member == entry.member;
  entries_.insert(is_duplicate ? entries_.seek(entry) : cursor, entry);
  duplicate_count_.count += is_duplicate;
}

template <class M>
void AddWinsSet<M>::remove_entry(const Entry& entry) {
  if (entries_.erase_key(entry) && duplicate_count_.count > 0 && contains(entry.member))
    --duplicate_count_.count;
}

template <class M>
void AddWinsSet<M>::merge(const AddWinsSet& other) {
  if (this == &other || try_point_merge(other)) return;
  assign_merge(*this, other, nullptr);
}

// Applies a short history entry by entry. Returns false if one pass over everything costs less.
template <class M>
bool AddWinsSet<M>::try_point_merge(const AddWinsSet& other) {
  const auto& ranges = context_.get_ranges();
  if (entries_.size() + ranges.size() <= kMaxSmallMergeSize) return false;
  const std::uint64_t dot_count = other.context_.count_dots(entries_.size() + ranges.size());
  if (!entries_.prefers_point_updates(dot_count) && !ranges.prefers_point_updates(dot_count))
    return false;
  if (!context_.is_compatible(other.context_)) return false;

  if (!entries_.empty() && may_erase_entries(other)) {
    if (!try_index_dots()) return false;
    for (const LaneRange& range : other.context_.get_ranges()) {
      for (Dot dot = range.first; dot - 1 != range.last; ++dot) {
        auto indexed = dot_index_.get_iterator(dot_index_.seek(dot));
        for (; indexed != TreeIterator<Entry>() && indexed->dot == dot; ++indexed) {
          if (other.entries_.find(*indexed) == nullptr) remove_entry(*indexed);
        }
      }
    }
  }
  for (TreeReader reader(other.entries_); !reader.is_at_end(); reader.skip(1)) {
    const Entry& entry = reader.get_run().front();
    if (context_.find_range(entry.dot) == nullptr) add_entry(seek_member(entry.member), entry);
  }
  for (TreeReader reader(other.context_.get_ranges()); !reader.is_at_end(); reader.skip(1))
    context_.add(reader.get_run().front());
  return true;
}

// False if each dot that both sets have seen belongs to an entry that both hold.
template <class M>
bool AddWinsSet<M>::may_erase_entries(const AddWinsSet& other) const {
  std::size_t common_dot_count = 0;
  for (TreeReader reader(other.context_.get_ranges()); !reader.is_at_end(); reader.skip(1)) {
    const LaneRange& range = reader.get_run().front();
    for (Dot dot = range.first; dot - 1 != range.last; ++dot)
      common_dot_count += context_.find_range(dot) != nullptr;
  }
  if (common_dot_count == 0) return false;
  const auto is_held = [&](const Entry& entry) { return entries_.find(entry) != nullptr; };
  return std::cmp_not_equal(std::ranges::count_if(other.entries_.get_records(), is_held),
                            common_dot_count);
}

template <class M>
bool AddWinsSet<M>::try_index_dots() {
  constexpr unsigned kIndexCostInPasses = 32;
  if (!dot_index_.empty()) return true;
  if (++unindexed_erase_count_ < kIndexCostInPasses) return false;
  std::vector<Entry> entries(entries_.template begin<Entry>(), entries_.template end<Entry>());
  std::ranges::sort(entries, {}, [](const Entry& entry) { return DotIndexLayout::get_key(entry); });
  dot_index_ = build_tree<DotIndexLayout>(entries);
  return true;
}

template <class M>
template <class MergeEntries>
bool AddWinsSet<M>::try_assign_merge(const AddWinsSet& left, const CausalContext& right_context,
                                     std::size_t right_size, MergeEntries merge_entries) {
  SmallVector<DotRange> common_ranges;
  CausalContext context;
  if (!context.assign_union(left.context_, right_context, common_ranges)) return false;
  const auto merge_with_policy = [&](auto policy) {
    return merge_entries(policy) || policy.has_repeated_member != 0;
  };
  SmallVector<DotFilter::Bucket> buckets;
  const bool may_repeat_members =
      common_ranges.empty() ? merge_with_policy(EntryPolicy<M>())
                            : merge_with_policy(AddWinsPolicy<M>(DotFilter(
                                  common_ranges, left.entries_.size() + right_size, buckets)));
  context_ = std::move(context);
  if (!dot_index_.empty()) {
    dot_index_ = {};
    unindexed_erase_count_ = 0;
  }
  if (entries_.get_root() == nullptr || may_repeat_members || left.duplicate_count_.count > 0)
    count_duplicates();
  return true;
}

template <class M>
void AddWinsSet<M>::assign_merge(const AddWinsSet& left, const AddWinsSet& right,
                                 TaskRunner* runner) {
  for (const AddWinsSet* set : {&left, &right})
    prefetch_lines(reinterpret_cast<std::uintptr_t>(set), sizeof *set / kCacheLineSize + 1);
  const auto merge_entries = [&](auto& policy) {
    if (runner == nullptr) {
      detail::assign_merge(entries_, left.entries_, right.entries_, policy);
      return right.duplicate_count_.count > 0;
    }
    entries_ = merge_by_range<SetLayout<M>>(
        std::array{&left.entries_, &right.entries_}, *runner, [&](auto slices) {
          Entries result;
          detail::assign_merge(result, *slices[0], *slices[1],
                               std::remove_cvref_t<decltype(policy)>(policy));
          return result;
        });
    return true;  // a range may end between two entries of one member
  };
  if (try_assign_merge(left, right.context_, right.entries_.size(), merge_entries)) return;
  const SetParts<M, Vector> parts = right.export_parts();
  assign_merge(left, left.import_parts({parts.lanes, parts.ranges, parts.entries}), runner);
}

template <class M>
void AddWinsSet<M>::count_duplicates() {
  std::size_t count = 0;
  if constexpr (std::is_integral_v<M>) {
    // A fixed number of steps, since a mispredicted end of the loop would cost more than they do.
    if (entries_.get_root() == nullptr) {
      const Entry* const entries = entries_.get_flat_records().data();
      for (std::size_t i = 1; i < SetLayout<M>::kInlineCapacity; ++i)
        count += static_cast<std::size_t>((i < entries_.size()) &
                                          (entries[i - 1].member == entries[i].member));
      duplicate_count_.count = count;
      return;
    }
  }
  const Entry* previous = nullptr;
  entries_.for_each_leaf([&](std::span<const Entry> entries, const Node*) {
    count += previous != nullptr && previous->member == entries.front().member;
    for (std::size_t i = 1; i < entries.size(); ++i)
      count += entries[i - 1].member == entries[i].member;
    previous = &entries.back();
  });
  duplicate_count_.count = count;
}

template <class M>
SetParts<M, Vector> AddWinsSet<M>::export_parts() const {
  return number_dots_by_lane(context_, entries_);
}

template <class M>
AddWinsSet<M> AddWinsSet<M>::import_parts(const SetParts<M, ConstSpan>& parts) const {
  AddWinsSet result;
  EntryImporter<M> importer(parts, context_, result.context_);
  TreeBuilder<SetLayout<M>> builder(parts.entries.size());
  for (auto batch = importer.read_batch(); !batch.empty(); batch = importer.read_batch())
    builder.append(batch, TextSource::kExternal);
  builder.finish(result.entries_);
  result.duplicate_count_.count = importer.get_duplicate_count();
  return result;
}

template <class M>
void AddWinsSet<M>::merge_parts(const SetParts<M, ConstSpan>& parts) {
  if (context_.get_ranges().empty()) {
    *this = import_parts(parts);
  } else if (!std::is_integral_v<M> || parts.entries.size() <= kMaxSmallMergeSize ||
             entries_.prefers_point_updates(parts.entries.size())) {
    merge(import_parts(parts));
  } else if constexpr (std::is_integral_v<M>) {
    // Each batch is merged while it is in the cache. Text would first have to be copied into
    // leaves.
    CausalContext context;
    EntryImporter<M> importer(parts, context_, context);
    try_assign_merge(*this, context, parts.entries.size(), [&](auto& policy) {
      TreeMerger merger(entries_, parts.entries.size(), policy);
      for (auto batch = importer.read_batch(); !batch.empty(); batch = importer.read_batch())
        merger.merge_part(TreeReader<SetLayout<M>>(batch));
      merger.finish(entries_);
      return importer.get_duplicate_count() > 0;
    });
  }
}

template <class M>
bool AddWinsSet<M>::operator==(const AddWinsSet& other) const {
  if (context_ == other.context_) return entries_ == other.entries_;
  return !context_.is_compatible(other.context_) && export_parts() == other.export_parts();
}

template class AddWinsSet<std::int64_t>;
template class AddWinsSet<std::uint64_t>;
template class AddWinsSet<std::string>;

}  // namespace splitkey::detail
