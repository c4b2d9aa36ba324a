#pragma once

#include <cstddef>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "splitkey/base/search.hpp"
#include "splitkey/base/tree_node.hpp"

namespace splitkey::detail {

/// The first branch of `node` whose last key is not before the target, or the end of its branches.
template <class Layout, class Predicate>
const Branch<Layout>* find_branch(const Node* node, Predicate is_before) {
  return find_partition_point(get_span<Branch<Layout>>(node), [&](const Branch<Layout>& branch) {
    return is_before(branch.last_key);
  });
}

/// The node of the given height that holds the first key that is not before the target, or null.
template <class Layout, class Predicate>
const Node* find_node(const Node* node, unsigned height, Predicate is_before) {
  if (is_before(get_last_key<Layout>(node))) return nullptr;
  while (node->height > height) node = find_branch<Layout>(node, is_before)->child.get();
  return node;
}

/// The node of the same height after `node`, or null.
template <class Layout>
const Node* find_next_node(const Node* root, const Node* node) {
  const KeyOf<Layout> last_key = get_last_key<Layout>(node);
  return find_node<Layout>(root, node->height, [&](const auto& key) { return !(last_key < key); });
}

/// The leaf before `leaf`, which must have one; the last leaf if `leaf` is null.
template <class Layout>
const Node* find_previous_leaf(const Node* root, const Node* leaf) {
  const Node* previous = root;
  for (const Node* node = root; leaf != nullptr && node != leaf;) {
    const KeyOf<Layout> last_key = get_last_key<Layout>(leaf);
    const auto* branch = find_branch<Layout>(node, [&](const auto& key) { return key < last_key; });
    if (branch != get_elements<Branch<Layout>>(node)) previous = branch[-1].child.get();
    node = branch->child.get();
  }
  while (previous->height > 0) previous = get_span<Branch<Layout>>(previous).back().child.get();
  return previous;
}

/// A leaf's records as `Layout::Object`s. Threads that share the leaf may call this concurrently.
template <class Layout>
std::span<const typename Layout::Object> get_objects(const Node* leaf) {
  struct Cache : ObjectCache {
    std::vector<typename Layout::Object> objects;
  };
  ObjectCache* published = __atomic_load_n(&leaf->objects, __ATOMIC_ACQUIRE);
  if (published == nullptr) {
    Cache built;
    built.objects.reserve(leaf->size);
    for (const auto& record : get_span<RecordOf<Layout>>(leaf))
      Layout::append_objects(record, built.objects);
    auto* const cache = new Cache(std::move(built));
    if (__atomic_compare_exchange_n(&leaf->objects, &published, cache, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      return cache->objects;
    delete cache;
  }
  return static_cast<const Cache*>(published)->objects;
}

/// An iterator over the records or the objects of any tree. A change to the tree invalidates it.
template <class T>
class TreeIterator {
 public:
  using iterator_category = std::bidirectional_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = const T*;
  using reference = const T&;

  TreeIterator() = default;

  /// At `index` in `leaf`, or at the end if `leaf` is null. A tree with no root has
  /// `inline_values`.
  template <class Layout>
  static TreeIterator create(const Node* root, const Node* leaf, std::span<const T> inline_values,
                             std::size_t index) {
    TreeIterator iterator;
    iterator.root_ = root;
    iterator.leaf_ = leaf;
    iterator.values_ = leaf != nullptr ? get_values<Layout>(leaf) : inline_values;
    iterator.current_ = index < iterator.values_.size() ? &iterator.values_[index] : nullptr;
    iterator.change_leaf_ = [](const Node* tree, const Node* from, bool is_forward) {
      const Node* const to =
          is_forward ? find_next_node<Layout>(tree, from) : find_previous_leaf<Layout>(tree, from);
      return std::pair(to, to != nullptr ? get_values<Layout>(to) : std::span<const T>());
    };
    return iterator;
  }

  reference operator*() const { return *current_; }
  pointer operator->() const { return current_; }

  TreeIterator& operator++() {
    if (++current_ != values_.data() + values_.size()) return *this;
    if (root_ != nullptr) change_leaf(true);
    current_ = leaf_ != nullptr ? values_.data() : nullptr;
    return *this;
  }

  TreeIterator& operator--() {
    if (current_ != nullptr && current_ != values_.data()) {
      --current_;
      return *this;
    }
    if (root_ != nullptr) change_leaf(false);
    current_ = &values_.back();
    return *this;
  }

  TreeIterator operator++(int) { return std::exchange(*this, std::next(*this)); }
  TreeIterator operator--(int) { return std::exchange(*this, std::prev(*this)); }

  friend bool operator==(const TreeIterator& a, const TreeIterator& b) {
    return a.current_ == b.current_;
  }

 private:
  using Block = std::pair<const Node*, std::span<const T>>;

  template <class Layout>
  static std::span<const T> get_values(const Node* leaf) {
    if constexpr (std::is_same_v<T, RecordOf<Layout>>) {
      return get_span<T>(leaf);
    } else {
      return get_objects<Layout>(leaf);
    }
  }

  void change_leaf(bool is_forward) {
    const Block block = change_leaf_(root_, leaf_, is_forward);
    leaf_ = block.first;
    values_ = block.second;
  }

  const T* current_ = nullptr;  // null at the end
  std::span<const T> values_;
  const Node* leaf_ = nullptr;
  const Node* root_ = nullptr;
  Block (*change_leaf_)(const Node* root, const Node* leaf, bool is_forward) = nullptr;
};

/// A pair of iterators with a known distance.
template <class Iterator>
class SizedRange {
 public:
  SizedRange(Iterator first, Iterator last, std::size_t size)
      : first_(std::move(first)), last_(std::move(last)), size_(size) {}

  [[nodiscard]] Iterator begin() const { return first_; }
  [[nodiscard]] Iterator end() const { return last_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  Iterator first_;
  Iterator last_;
  std::size_t size_;
};

}  // namespace splitkey::detail

template <class Iterator>
inline constexpr bool std::ranges::enable_borrowed_range<splitkey::detail::SizedRange<Iterator>> =
    true;
