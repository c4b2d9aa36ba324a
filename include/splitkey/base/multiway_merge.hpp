#pragma once

// Merges of any number of trees, under a policy that keeps every key.

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>

#include "splitkey/base/range_merge.hpp"
#include "splitkey/base/record_sort.hpp"
#include "splitkey/base/small_vector.hpp"
#include "splitkey/base/tree_merge.hpp"

namespace splitkey::detail {

/// The address of `project(state)` for each state.
template <class T>
class ProjectedPointers {
 public:
  template <class State, class Projection>
  ProjectedPointers(std::span<const State* const> states, Projection project) {
    pointers_.resize(states.size());
    for (std::size_t i = 0; i < states.size(); make_opaque(++i))
      pointers_[i] = &project(*states[i]);
  }

  [[nodiscard]] std::span<const T* const> get() const {
    return {pointers_.data(), pointers_.size()};
  }

 private:
  SmallVector<const T*> pointers_;
};

/// Merges two or more states in a balanced tree of calls to `merge_pair(a, b)`.
template <class T, class MergePair>
T merge_pairwise(std::span<const T* const> parts, const MergePair& merge_pair) {
  if (parts.size() == 2) return merge_pair(*parts[0], *parts[1]);
  if (parts.size() == 3) return merge_pair(merge_pair(*parts[0], *parts[1]), *parts[2]);
  return merge_pair(merge_pairwise(parts.first(parts.size() / 2), merge_pair),
                    merge_pairwise(parts.subspan(parts.size() / 2), merge_pair));
}

template <class Layout, class Policy>
Tree<Layout> merge_by_sorting(std::span<const Tree<Layout>* const> trees, const Policy& policy) {
  using Record = RecordOf<Layout>;
  const std::size_t record_count = count_records(trees);
  const SmallVector<Record, 64> storage(2 * record_count);
  Record* const first = storage.data();
  Record* end = first;
  bool is_sorted = true;
  for (const Tree<Layout>* tree : trees) {
    tree->for_each_leaf([&](std::span<const Record> records, const Node*) {
      is_sorted =
          is_sorted && (end == first || Layout::get_key(end[-1]) < Layout::get_key(records[0]));
      for (const Record& record : records) {
        *end++ = record;
        make_opaque(end);
      }
    });
  }
  const std::span<const Record> input(first, end);
  return build_tree<Layout>(
      is_sorted ? input : std::span<const Record>(end, sort_records(policy, input, end)),
      TextSource::kLeaf);
}

/// Merging in pairs takes a pass for each level of a binary tree, but the passes shrink where the
/// inputs overlap. Sorting takes about as long as three passes.
template <PlainLayout Layout, class Policy>
[[gnu::noinline]] Tree<Layout> merge_many_trees(std::span<const Tree<Layout>* const> trees,
                                                const Policy& policy) {
  const auto merge_pair = [&](const Tree<Layout>& a, const Tree<Layout>& b) {
    Tree<Layout> result;
    assign_merge(result, a, b, Policy(policy));
    return result;
  };
  const auto has_large_overlap = [&](const Tree<Layout>& a, const Tree<Layout>& b) {
    const std::size_t min_size = std::min(a.size(), b.size());
    if (min_size < 8) return false;
    // The keys in one leaf's range are a sufficient sample.
    const KeyRange<KeyOf<Layout>> range{{}, Layout::get_key(TreeReader(a).get_run().back())};
    const Tree<Layout> x = slice_tree(a, range);
    const Tree<Layout> y = slice_tree(b, range);
    return 8 * (x.size() + y.size() - merge_pair(x, y).size()) > x.size();
  };
  if (trees.size() <= 8 && count_records(trees) > 2 * trees.size())
    return merge_pairwise(trees, merge_pair);
  if (has_large_overlap(*trees[0], *trees[1])) return merge_pairwise(trees, merge_pair);
  SerialTaskRunner runner;
  return merge_by_range(trees, runner,
                        [&](auto slices) { return merge_by_sorting(slices, policy); });
}

/// Merges `get_tree(state)` for two or more states.
template <class State, class Projection, class Policy>
[[gnu::always_inline]] inline auto merge_trees(std::span<const State* const> states,
                                               Projection get_tree, Policy policy) {
  using Result = Tree<typename Policy::Layout>;
  Result result;
  if constexpr (!PlainLayout<typename Policy::Layout>) {
    result = get_tree(*states[0]);
    for (const State* state : states.subspan(1)) merge_into_tree(result, get_tree(*state), policy);
  } else if (states.size() == 2) {
    assign_merge(result, get_tree(*states[0]), get_tree(*states[1]), policy);
  } else {
    result = merge_many_trees(ProjectedPointers<Result>(states, get_tree).get(), policy);
  }
  return result;
}

/// Merges `get_tree(state)` for two or more states, with a task of `runner` for each key range.
template <class State, class Projection, class Policy>
auto merge_trees(std::span<const State* const> states, Projection get_tree, Policy policy,
                 TaskRunner& runner) {
  return merge_by_range(ProjectedPointers<Tree<typename Policy::Layout>>(states, get_tree).get(),
                        runner, [&](auto trees) { return merge_trees(trees, Identity{}, policy); });
}

}  // namespace splitkey::detail
