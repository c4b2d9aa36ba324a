#pragma once

// Merges of two trees. merge_kernel.hpp describes `Policy`.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "splitkey/base/merge_kernel.hpp"
#include "splitkey/base/tree_builder.hpp"
#include "splitkey/base/tree_reader.hpp"

namespace splitkey::detail {

/// If the next records of `reader` equal `records`, skips them and returns true.
template <class Layout>
bool skip_if_equal(TreeReader<Layout>& reader, std::span<const RecordOf<Layout>> records) {
  TreeReader<Layout> lookahead = reader;
  while (!records.empty()) {
    const auto run =
        lookahead.get_run().first(std::min(lookahead.get_run().size(), records.size()));
    if (run.empty()) return false;
    if constexpr (HasText<Layout> || !std::has_unique_object_representations_v<RecordOf<Layout>>) {
      if (run.data() != records.data() && !std::equal(run.begin(), run.end(), records.begin()))
        return false;
    } else {
      if (run.data() != records.data() &&
          std::memcmp(run.data(), records.data(), run.size_bytes()) != 0)
        return false;
    }
    records = records.subspan(run.size());
    lookahead.skip(run.size());
  }
  reader = lookahead;
  return true;
}

/// Merges a tree with a second input, which may arrive in parts. The result shares each leaf of the
/// inputs that the merge does not change.
template <class Layout, class Policy>
class TreeMerger {
 public:
  TreeMerger(const Tree<Layout>& left, std::size_t right_size, Policy& policy)
      : left_(left), policy_(policy), builder_(left.size() + right_size) {}

  /// Consumes the next part of the second input.
  [[gnu::noinline]] void merge_part(TreeReader<Layout> right) {
    while (!left_.is_at_end() && !right.is_at_end()) {
      const auto a = left_.get_run();
      const auto b = right.get_run();
      if (left_.get_shareable_leaf() != nullptr && skip_if_equal(right, a)) {
        builder_.append_from(left_, a.size());
        is_after_shared_leaf_ = true;
        continue;
      }
      policy_.set_inputs(a, b);
      if (policy_.compare(a.back(), b.front()).is_less != 0) {
        append_unmatched_run(left_);
      } else if (policy_.compare(a.front(), b.back()).is_greater != 0) {
        append_unmatched_run(right);
      } else {
        merge_runs(right);
      }
    }
    while (!right.is_at_end()) append_unmatched_run(right);
  }

  /// `result` may be an input.
  void finish(Tree<Layout>& result) {
    while (!left_.is_at_end()) append_unmatched_run(left_);
    builder_.finish(result);
  }

 private:
  /// Appends the kept records of the reader's run, of which the other input has none.
  void append_unmatched_run(TreeReader<Layout>& reader) {
    const auto run = reader.get_run();
    const auto is_kept = [&](const auto& record) { return policy_.is_kept(record); };
    if (std::all_of(run.begin(), run.end(), is_kept))
      return builder_.append_from(reader, run.size());
    builder_.append(run, TextSource::kLeaf, is_kept);
    reader.skip(run.size());
  }

  /// Merges until either run ends or the output leaf is full.
  void merge_runs(TreeReader<Layout>& right) {
    reserve_output(right);
    prefetcher_.set_positions(left_, right);
    MergeCursor<RecordOf<Layout>> cursor{left_.get_run(), right.get_run(), builder_.get_output()};
    if constexpr (requires { policy_.run_kernel(cursor, prefetcher_); }) {
      policy_.run_kernel(cursor, prefetcher_);
    } else {
      merge_until_exhausted(policy_, cursor, prefetcher_);
    }
    builder_.get_output() = cursor.output;
    left_.skip(left_.get_run().size() - cursor.left.size());
    right.skip(right.get_run().size() - cursor.right.size());
  }

  /// Gives the builder space for the next record of either input, and for more like them.
  void reserve_output(const TreeReader<Layout>& right) {
    const std::size_t min_text_size = std::max(get_text_size<Layout>(left_.get_run().front()),
                                               get_text_size<Layout>(right.get_run().front()));
    if (builder_.has_space(min_text_size)) return;
    // Between shared leaves, the result is probably one leaf with a few changes.
    std::size_t capacity = std::exchange(is_after_shared_leaf_, false) ? left_.get_run().size() + 16
                                                                       : builder_.kMaxLeafSize;
    std::size_t text_size_per_record = 0;
    if constexpr (HasText<Layout>) {
      const std::size_t text_size = get_used_text_size<Layout>(left_.get_leaf()) +
                                    get_used_text_size<Layout>(right.get_leaf());
      text_size_per_record =
          text_size / (std::size_t{left_.get_leaf()->size} + right.get_leaf()->size) + 1;
      capacity = std::min(capacity, Tree<Layout>::kMaxLeafTextSize / text_size_per_record + 1);
    }
    builder_.open_leaf(capacity, text_size_per_record, min_text_size);
  }

  TreeReader<Layout> left_;
  Policy& policy_;
  MergePrefetcher prefetcher_;
  bool is_after_shared_leaf_ = false;
  TreeBuilder<Layout> builder_;
};

template <class Layout, class Source, class Policy>
[[gnu::noinline]] void assign_large_merge(Tree<Layout>& result, const Tree<Layout>& left,
                                          const Source& right, Policy& policy) {
  TreeMerger merger(left, right.size(), policy);
  merger.merge_part(TreeReader<Layout>(right));
  merger.finish(result);
}

inline constexpr std::size_t kMaxSmallMergeSize = 32;

/// For arrays with at most `kMaxSmallMergeSize` records and `text_size` bytes of text in all.
template <class Layout, class Policy>
[[gnu::always_inline]] inline void assign_small_merge(Tree<Layout>& result,
                                                      std::span<const RecordOf<Layout>> left,
                                                      std::span<const RecordOf<Layout>> right,
                                                      std::size_t text_size, Policy& policy) {
  using Record = RecordOf<Layout>;
  const std::size_t max_size = left.size() + right.size();
  if (max_size > InlineBuffer<Layout>::kSize) {
    auto leaf = NodePointer<Layout>::template allocate<Record>(max_size, text_size);
    LeafCursor<Record> output(leaf.get());
    merge_short_arrays<Policy, Record>(policy, left, right, output);
    output.commit(leaf.get());
    result.assign(std::move(leaf));
  } else if constexpr (Layout::kInlineCapacity > 0) {
    InlineBuffer<Layout> buffer;
    ArrayCursor<Record> output{buffer.records};
    merge_short_arrays<Policy, Record>(policy, left, right, output);
    result.assign(buffer.records, static_cast<std::size_t>(output.next - buffer.records));
  } else {
    result = {};
  }
}

/// `right` is a tree, or a span of sorted records that have no text. `result` may be an input.
template <PlainLayout Layout, class Source, class Policy>
[[gnu::always_inline]] inline void assign_merge(Tree<Layout>& result, const Tree<Layout>& left,
                                                const Source& right, Policy&& policy) {
  if (left.size() + right.size() <= kMaxSmallMergeSize && left.is_flat()) {
    if constexpr (!std::is_same_v<Source, Tree<Layout>>) {
      return assign_small_merge(result, left.get_flat_records(), right, 0, policy);
    } else if (const std::size_t text_size = get_used_text_size<Layout>(left.get_root()) +
                                             get_used_text_size<Layout>(right.get_root());
               right.is_flat() && text_size <= Tree<Layout>::kMaxLeafTextSize) {
      return assign_small_merge(result, left.get_flat_records(), right.get_flat_records(),
                                text_size, policy);
    }
  }
  assign_large_merge(result, left, right, policy);
}

/// Merges `source` into `target`, under a policy that keeps every key.
template <class Layout, class Source, class Policy>
void merge_into_tree(Tree<Layout>& target, const Source& source, Policy policy) {
  if constexpr (PlainLayout<Layout>) {
    if (!target.prefers_point_updates(source.size()))
      return assign_merge(target, target, source, policy);
  }
  for (TreeReader<Layout> reader(source); !reader.is_at_end(); reader.skip(1))
    target.upsert(reader.get_run().front(),
                  [&](const auto& a, const auto& b) { return policy.is_preferred(a, b); });
}

}  // namespace splitkey::detail
