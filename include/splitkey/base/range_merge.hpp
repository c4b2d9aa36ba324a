#pragma once

// Divides a merge of trees into key ranges, which are merged independently.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "splitkey/base/task_runner.hpp"
#include "splitkey/base/tree_builder.hpp"

namespace splitkey::detail {

template <class Layout>
std::size_t count_records(std::span<const Tree<Layout>* const> trees) {
  std::size_t count = 0;
  for (const Tree<Layout>* tree : trees) count += tree->size();
  return count;
}

/// The keys above `after`, up to and including `last`. An absent bound does not limit.
template <class Key>
struct KeyRange {
  std::optional<Key> after;
  std::optional<Key> last;
};

/// The records of `tree` in a range. It shares the leaves that lie wholly inside.
template <class Layout>
Tree<Layout> slice_tree(const Tree<Layout>& tree, const KeyRange<KeyOf<Layout>>& range) {
  using Record = RecordOf<Layout>;
  const auto is_before = [&](const auto& key) { return range.after && !(*range.after < key); };
  const auto is_after = [&](const auto& key) { return range.last && *range.last < key; };
  LeafList<Layout> leaves;
  const auto add_records = [&](std::span<const Record> records, const Node* leaf) {
    const auto inside =
        std::span(find_partition_point(
                      records, [&](const Record& r) { return is_before(Layout::get_key(r)); }),
                  find_partition_point(
                      records, [&](const Record& r) { return !is_after(Layout::get_key(r)); }));
    if (leaf != nullptr && inside.size() == leaf->size)
      return leaves.push_back(NodePointer<Layout>::share(leaf));
    if (inside.empty()) return;
    auto copy = NodePointer<Layout>::template allocate<Record>(inside.size(),
                                                               get_text_size<Layout>(inside));
    fill_node<Layout>(copy.get(), inside);
    leaves.push_back(std::move(copy));
  };
  const auto add_node = [&](const auto& self, const Node* node, bool is_inside) -> void {
    if (node->height == 0)
      return is_inside ? leaves.push_back(NodePointer<Layout>::share(node))
                       : add_records(get_span<Record>(node), node);
    bool is_first = !is_inside;
    for (const auto& branch : get_span<Branch<Layout>>(node)) {
      if (is_before(branch.last_key)) continue;
      const bool is_last = is_after(branch.last_key);
      self(self, branch.child.get(), !std::exchange(is_first, false) && !is_last);
      if (is_last) return;
    }
  };
  tree.is_flat() ? add_records(tree.get_flat_records(), tree.get_root())
                 : add_node(add_node, tree.get_root(), false);
  return leaves.finish();
}

/// Calls `merge(slices)` for each of several key ranges of `trees`, and concatenates the results.
template <class Layout, class Merge>
Tree<Layout> merge_by_range(std::span<const Tree<Layout>* const> trees, TaskRunner& runner,
                            Merge merge) {
  constexpr std::size_t kMinRangeSize = 32768;
  constexpr std::size_t kMaxRangeCount = 64;
  const std::size_t record_count = count_records(trees);
  const std::size_t range_count = std::min(record_count / kMinRangeSize, kMaxRangeCount);
  if (range_count < 2) return merge(trees);

  // One key from every few leaves. A small tree may be one leaf, so the position in it varies.
  const std::size_t leaves_per_sample =
      record_count / range_count / 32 / Tree<Layout>::kLeafSize + 1;
  std::vector<KeyOf<Layout>> samples;
  std::size_t leaf_index = 0;
  for (const Tree<Layout>* tree : trees) {
    tree->for_each_leaf([&](std::span<const RecordOf<Layout>> records, const Node*) {
      if (++leaf_index % leaves_per_sample == 0)
        samples.push_back(Layout::get_key(records[samples.size() * 97 % records.size()]));
    });
  }
  if (samples.size() < range_count) return merge(trees);
  std::sort(samples.begin(), samples.end());

  std::vector<Tree<Layout>> results(range_count);
  runner.run_tasks(range_count, [&](std::size_t index) {
    KeyRange<KeyOf<Layout>> range;
    if (index > 0) range.after = samples[index * samples.size() / range_count];
    if (index + 1 < range_count) range.last = samples[(index + 1) * samples.size() / range_count];
    std::vector<Tree<Layout>> slices(trees.size());
    std::vector<const Tree<Layout>*> pointers(trees.size());
    for (std::size_t i = 0; i < trees.size(); ++i)
      pointers[i] = &(slices[i] = slice_tree(*trees[i], range));
    results[index] = merge(std::span<const Tree<Layout>* const>(pointers));
  });

  LeafList<Layout> leaves;
  for (const Tree<Layout>& result : results) {
    slice_tree(result, {}).for_each_leaf([&](auto, const Node* leaf) {
      leaves.push_back(NodePointer<Layout>::share(leaf));
    });
  }
  return leaves.finish();
}

}  // namespace splitkey::detail
