#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "splitkey/base/tree.hpp"

namespace splitkey::detail {

/// Reads sorted records in runs: the leaves of a tree, or one array. A copy reads independently.
template <class Layout>
class TreeReader {
 public:
  using Record = RecordOf<Layout>;

  explicit TreeReader(std::span<const Record> records) : run_(records) {}

  explicit TreeReader(const Tree<Layout>& tree) : root_(tree.get_root()), leaf_(root_) {
    if (tree.is_flat()) {
      run_ = tree.get_flat_records();
    } else {
      const Node* parent = root_;
      while (parent->height > 1) parent = get_span<Branch<Layout>>(parent).front().child.get();
      enter_parent(parent);
    }
  }

  [[nodiscard]] bool is_at_end() const { return run_.empty(); }
  /// The unread records of the current run.
  [[nodiscard]] std::span<const Record> get_run() const { return run_; }

  /// Null if the records are not in a leaf.
  [[nodiscard]] const Node* get_leaf() const { return leaf_; }

  /// The current leaf, if it is unread and large enough for another tree to share; otherwise null.
  [[nodiscard]] const Node* get_shareable_leaf() const {
    const bool is_shareable = leaf_ != nullptr && run_.size() == leaf_->size &&
                              run_.size() >= Tree<Layout>::kLeafSize / 4;
    return is_shareable ? leaf_ : nullptr;
  }

  /// The leaf after the current one if that is known without a search, or null.
  [[nodiscard]] const Node* peek_next_leaf() const {
    return branches_.empty() ? nullptr : branches_.front().child.get();
  }

  /// `count` is at most the size of the current run.
  void skip(std::size_t count) {
    run_ = run_.subspan(count);
    if (parent_ == nullptr || !run_.empty()) return;
    branches_.empty() ? enter_parent(find_next_node<Layout>(root_, parent_)) : enter_next_leaf();
  }

 private:
  static constexpr std::size_t kPrefetchDistance = 6;  // in leaves, for their headers

  void enter_parent(const Node* parent) {
    parent_ = parent;
    if (parent == nullptr) return;
    branches_ = get_span<Branch<Layout>>(parent);
    for (const auto& branch : branches_.first(std::min(branches_.size(), kPrefetchDistance)))
      __builtin_prefetch(branch.child.get());
    enter_next_leaf();
  }

  void enter_next_leaf() {
    leaf_ = peek_next_leaf();
    branches_ = branches_.subspan(1);
    run_ = get_span<Record>(leaf_);
    if (branches_.size() >= kPrefetchDistance)
      __builtin_prefetch(branches_[kPrefetchDistance - 1].child.get());
  }

  std::span<const Record> run_;
  const Node* root_ = nullptr;
  const Node* leaf_ = nullptr;
  const Node* parent_ = nullptr;
  std::span<const Branch<Layout>> branches_;  // of parent_, after leaf_
};

}  // namespace splitkey::detail
