#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "splitkey/base/task_runner.hpp"
#include "splitkey/types/detail/causal_context.hpp"
#include "splitkey/types/detail/count.hpp"
#include "splitkey/types/detail/set_entry.hpp"

namespace splitkey::detail {

/// A set's state as messages hold it. A dot's slot is its lane's index in `lanes`, and all three
/// arrays ascend.
template <class M, template <class> class Array>
struct SetParts {
  Array<Lane> lanes;
  Array<DotRange> ranges;
  Array<SetEntry<ViewOf<M>>> entries;

  friend bool operator==(const SetParts&, const SetParts&) = default;
};

template <class T>
using ConstSpan = std::span<const T>;
template <class T>
using Vector = std::vector<T>;

/// The state and logic of `Set`, compiled once each for int64, uint64 and string members.
template <class M>
class AddWinsSet {
 public:
  using View = ViewOf<M>;
  using Entry = SetEntry<View>;
  using Entries = Tree<SetLayout<M>>;

  AddWinsSet() = default;
  /// The merge of two or more sets. `runner` may be null.
  AddWinsSet(std::span<const AddWinsSet* const> sets, TaskRunner* runner);

  void insert(Lane lane, View member, AddWinsSet* delta);
  bool erase(View member, AddWinsSet* delta);
  void merge(const AddWinsSet& other);

  /// The entries view this set's text.
  [[nodiscard]] SetParts<M, Vector> export_parts() const;
  /// Throws `InvalidArgument`, and changes nothing, unless `export_parts` could have returned
  /// these.
  void merge_parts(const SetParts<M, ConstSpan>& parts);

  [[nodiscard]] bool contains(View member) const;
  [[nodiscard]] std::size_t size() const { return entries_.size() - duplicate_count_.count; }
  [[nodiscard]] const Entries& get_entries() const { return entries_; }

  bool operator==(const AddWinsSet& other) const;

 private:
  using Cursor = typename Entries::Cursor;

  struct DotIndexLayout : SetLayout<M> {
    static constexpr std::size_t kInlineCapacity = 0;

    struct Key {
      Dot dot;
      View member;

      friend auto operator<=>(const Key&, const Key&) = default;
      friend bool operator<(const Key& key, Dot target) { return key.dot < target; }
    };

    static Key get_key(const Entry& entry) { return {entry.dot, entry.member}; }
  };

  [[nodiscard]] Cursor seek_member(View member) const;
  /// `cursor` is from `seek_member`.
  void add_entry(const Cursor& cursor, Entry entry);
  void remove_entry(const Entry& entry);
  /// Removes the entries of `member`, except one with `kept_dot`. No entry has the dot 0.
  void remove_entries(const M& member, Dot kept_dot, AddWinsSet* delta);
  /// Applies one insert or erase of the dot that `lane` and `sequence` name.
  void apply_change(Lane lane, std::uint64_t sequence, View member, bool is_insert);

  bool try_point_merge(const AddWinsSet& other);
  [[nodiscard]] bool may_erase_entries(const AddWinsSet& other) const;
  bool try_index_dots();
  /// `merge_entries(policy)` sets the entries, and returns whether its second input may repeat a
  /// member. Returns false, and changes nothing, if the contexts are not compatible.
  template <class MergeEntries>
  bool try_assign_merge(const AddWinsSet& left, const CausalContext& right_context,
                        std::size_t right_size, MergeEntries merge_entries);
  /// This set is empty, or it is `left`.
  void assign_merge(const AddWinsSet& left, const AddWinsSet& right, TaskRunner* runner);
  /// A set of `parts` whose context is compatible with this one's.
  [[nodiscard]] AddWinsSet import_parts(const SetParts<M, ConstSpan>& parts) const;
  void count_duplicates();

  Entries entries_;
  CausalContext context_;
  Count duplicate_count_;  // entries whose member is the previous entry's too
  // An erase's delta names only a dot. A set that is sent many of them builds this index, and keeps
  // it until the next large merge. It may also hold entries that have been erased.
  Tree<DotIndexLayout> dot_index_;
  unsigned unindexed_erase_count_ = 0;
};

}  // namespace splitkey::detail
