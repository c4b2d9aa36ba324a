#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "splitkey/base/search.hpp"
#include "splitkey/base/tree_iterator.hpp"
#include "splitkey/base/tree_node.hpp"

namespace splitkey::detail {

template <class Layout>
struct ObjectType {
  using Type = RecordOf<Layout>;
};

template <class Layout>
  requires requires { typename Layout::Object; }
struct ObjectType<Layout> {
  using Type = typename Layout::Object;
};

/// Records with unique keys, in order: a copy-on-write B+ tree. tree_node.hpp describes `Layout`.
///
/// A copy shares every node, and a change copies the nodes on its path, so different threads may
/// use different copies. A change that throws leaves the records as they were.
template <class Layout>
class Tree {
 public:
  using Record = RecordOf<Layout>;
  using Key = KeyOf<Layout>;
  using Object = typename ObjectType<Layout>::Type;

  /// An insert splits a leaf of this many records. A merge makes some leaves that are larger.
  static constexpr std::size_t kLeafSize = std::max<std::size_t>(
      8, (std::is_trivially_copyable_v<Record> ? 6144 : 2304) / sizeof(Record));
  /// A leaf of two or more records that needs more text than this is split instead of reallocated.
  static constexpr std::size_t kMaxLeafTextSize = 32768;
  static constexpr std::size_t kMaxBranchCount = 60;

  /// The result of a search, valid until the tree changes.
  struct Cursor {
    const Record* record;  ///< the first whose key is not less than the target, or null
    const Node* leaf;      ///< null while the records are inline
    std::size_t index;
    std::uint64_t path;  ///< `kPathBits` for the branch index at each height, the lowest first
    bool is_shared;
  };

  Tree() {}  // NOLINT(*-use-equals-default): so that `Tree{}` does not clear the object first
  Tree(const Tree&) = default;
  Tree(Tree&& other) noexcept
      : root_(std::move(other.root_)),
        size_(std::exchange(other.size_, 0)),
        inline_records_(other.inline_records_) {}
  Tree& operator=(const Tree&) = default;
  Tree& operator=(Tree&& other) noexcept {
    root_ = std::move(other.root_);
    size_ = std::exchange(other.size_, 0);
    inline_records_ = other.inline_records_;
    return *this;
  }
  ~Tree() = default;

  /// `root` must hold `size` records.
  Tree(NodePointer<Layout> root, std::size_t size) : root_(std::move(root)), size_(size) {}

  /// Replaces the records with the first `size` in an array. They are sorted and have no text.
  template <std::size_t kArraySize>
  [[gnu::always_inline]] void assign(const Record (&records)[kArraySize], std::size_t size) {
    static_assert(kArraySize >= Layout::kInlineCapacity);
    if (size <= Layout::kInlineCapacity) return assign_inline(records, size);
    root_ = Pointer::template allocate<Record>(kArraySize, 0);
    std::memcpy(static_cast<void*>(get_elements<Record>(root_.get())), records, sizeof records);
    root_->size = static_cast<std::uint16_t>(size);
    size_ = size;
  }

  /// Replaces the records with `size` at `records`, where `kInlineCapacity` must be readable.
  [[gnu::always_inline]] void assign_inline(const Record* records, std::size_t size) {
    root_ = {};
    size_ = size;
    // One by one: a load that spans several recent stores would wait for them to complete.
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Layout::kInlineCapacity; ++i) {
      make_opaque(records);
      std::memcpy(static_cast<void*>(get_inline_records() + i), records + i, sizeof(Record));
    }
  }

  /// Replaces the records with those of a leaf, which may be empty.
  void assign(NodePointer<Layout> leaf) {
    size_ = leaf->size;
    root_ = size_ > 0 ? std::move(leaf) : Pointer();
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const Node* get_root() const { return root_.get(); }

  /// Whether the records are in one array, which `get_flat_records` returns.
  [[nodiscard]] bool is_flat() const { return !root_ || root_->height == 0; }
  [[nodiscard]] std::span<const Record> get_flat_records() const {
    return {root_ ? get_elements<Record>(root_.get()) : get_inline_records(), size_};
  }

  /// Whether `count` single changes cost less than one pass over the records.
  [[nodiscard]] bool prefers_point_updates(std::uint64_t count) const {
    return count <= (size_ + 59) / 64;
  }

  /// `key < target` must be defined.
  template <class Target>
  [[nodiscard]] [[gnu::always_inline]] Cursor seek(const Target& target) const {
    const auto is_before = [&](const Key& key) { return key < target; };
    Cursor cursor{nullptr, root_.get(), 0, 0, false};
    std::span<const Record> records(get_inline_records(), root_ ? 0 : size_);
    if (root_) {
      for (; cursor.leaf->height > 0;) {
        const auto branches = get_span<Branch<Layout>>(cursor.leaf);
        const auto* const branch =
            find_partition_point(branches.first(branches.size() - 1),
                                 [&](const auto& b) { return is_before(b.last_key); });
        cursor.path = cursor.path << kPathBits | static_cast<std::size_t>(branch - branches.data());
        cursor.is_shared |= cursor.leaf->is_shared();
        cursor.leaf = branch->child.get();
      }
      cursor.is_shared |= cursor.leaf->is_shared();
      records = get_span<Record>(cursor.leaf);
      // Each step of the search would wait for its own cache miss.
      if (size_ * sizeof(Record) > kMaxCachedSize) prefetch_samples(records);
    }
    const Record* const record = find_partition_point(
        records, [&](const Record& other) { return is_before(Layout::get_key(other)); });
    cursor.index = static_cast<std::size_t>(record - records.data());
    cursor.record = cursor.index < records.size() ? record : nullptr;
    return cursor;
  }

  [[nodiscard]] static bool is_at(const Cursor& cursor, const Key& key) {
    return cursor.record != nullptr && Layout::get_key(*cursor.record) == key;
  }

  [[nodiscard]] const Record* find(const Key& key) const {
    const Cursor cursor = seek(key);
    return is_at(cursor, key) ? cursor.record : nullptr;
  }

  /// The cursor's record. The caller must change neither its key nor its text.
  Record& edit(const Cursor& cursor) {
    if (cursor.is_shared)
      return get_elements<Record>(reallocate_leaf(cursor.path, 0))[cursor.index];
    if (cursor.leaf != nullptr) drop_objects(const_cast<Node*>(cursor.leaf));
    return const_cast<Record&>(*cursor.record);
  }

  /// `cursor` is from a search for the record's key, which is absent.
  Record& insert(const Cursor& cursor, Record record) {
    if (!has_space(cursor, record)) return insert_with_reallocation(std::move(record));
    ++size_;
    if constexpr (Layout::kInlineCapacity > 0) {
      if (!root_) {
        Record* const records = get_inline_records();
        for (std::size_t i = size_ - 1; i > cursor.index; --i) records[i] = records[i - 1];
        return records[cursor.index] = record;
      }
    }
    Record& inserted =
        insert_element<Layout>(const_cast<Node*>(cursor.leaf), cursor.index, std::move(record));
    // A key that views a record changes when records move.
    if (cursor.record == nullptr || !std::is_trivially_copyable_v<Record>)
      change_on_path(root_, cursor.path, 0, [](Pointer&) {});
    return inserted;
  }

  /// Inserts a record, or replaces the one with its key if `is_preferred(record, present)`.
  /// Returns whether the key is new.
  template <class Predicate>
  bool upsert(Record record, Predicate is_preferred) {
    const Key key = Layout::get_key(record);
    const Cursor cursor = seek(key);
    if (!is_at(cursor, key)) {
      insert(cursor, std::move(record));
      return true;
    }
    if (!is_preferred(record, *cursor.record)) return false;
    if constexpr (HasText<Layout>) {
      replace_with_text(cursor, record);
    } else {
      edit(cursor) = std::move(record);
    }
    return false;
  }

  bool insert_if_absent(Record record) {
    const Key key = Layout::get_key(record);
    const Cursor cursor = seek(key);
    if (is_at(cursor, key)) return false;
    insert(cursor, std::move(record));
    return true;
  }

  /// Erases the cursor's record.
  void erase(const Cursor& cursor) {
    if (!root_) {
      std::move(get_inline_records() + cursor.index + 1, get_inline_records() + size_,
                get_inline_records() + cursor.index);
    } else {
      const bool is_sparse = cursor.leaf->size * 4 < cursor.leaf->capacity;
      if (cursor.is_shared || is_sparse) reallocate_leaf(cursor.path, 0);
      change_on_path(root_, cursor.path, 0,
                     [&](Pointer& leaf) { erase_element<Record>(leaf.get(), cursor.index); });
      while (root_ && root_->height > 0 && root_->size == 1)
        root_ = get_span<Branch<Layout>>(root_.get()).front().child;
      if (root_ && root_->size == 0) root_ = {};
    }
    --size_;
  }

  /// Returns whether the key was present.
  bool erase_key(const Key& key) {
    const Cursor cursor = seek(key);
    if (!is_at(cursor, key)) return false;
    erase(cursor);
    return true;
  }

  /// Iterators over `Object`s, or over `Record`s if that is `T`.
  template <class T = Object>
  [[nodiscard]] TreeIterator<T> begin() const {
    const Node* leaf = root_.get();
    while (leaf != nullptr && leaf->height > 0)
      leaf = get_span<Branch<Layout>>(leaf).front().child.get();
    return make_iterator<T>(leaf, 0);
  }
  template <class T = Object>
  [[nodiscard]] TreeIterator<T> end() const {
    return make_iterator<T>(nullptr, size_);
  }
  [[nodiscard]] TreeIterator<Record> get_iterator(const Cursor& cursor) const {
    return cursor.record != nullptr ? make_iterator<Record>(cursor.leaf, cursor.index)
                                    : end<Record>();
  }
  [[nodiscard]] SizedRange<TreeIterator<Record>> get_records() const {
    return {begin<Record>(), end<Record>(), size_};
  }

  /// Calls `visit(records, leaf)` for each array of records, in order.
  template <class Visit>
  void for_each_leaf(Visit visit) const {
    if (root_) return visit_leaves(root_.get(), visit);
    if (size_ > 0) visit(get_flat_records(), root_.get());
  }

  /// Calls `visit(key)` with the last key of each leaf, in order. It reads only inner nodes.
  template <class Visit>
  void for_each_last_key(Visit visit) const {
    if (!is_flat()) return visit_last_keys(root_.get(), visit);
    if (size_ > 0) visit(Layout::get_key(get_flat_records().back()));
  }

  friend bool operator==(const Tree& a, const Tree& b) {
    return a.size_ == b.size_ && std::equal(a.begin<Record>(), a.end<Record>(), b.begin<Record>());
  }

 private:
  using Pointer = NodePointer<Layout>;

  static constexpr unsigned kPathBits = 6;
  static_assert(kMaxBranchCount <= 1U << kPathBits);
  static_assert(Layout::kInlineCapacity == 0 ||
                (std::is_trivially_copyable_v<Record> && !HasText<Layout>));

  struct InlineStorage {
    // In parts, since GCC would clear the whole with a string instruction that is slow to start.
    InlineStorage() {
      for (std::size_t offset = 0; offset < sizeof bytes; offset += 48) {
        std::memset(bytes + offset, 0, std::min<std::size_t>(48, sizeof bytes - offset));
        __asm__("" : "+m"(bytes[offset]));
      }
    }

    alignas(
        Record) std::byte bytes[std::max<std::size_t>(Layout::kInlineCapacity * sizeof(Record), 1)];
  };
  struct NoStorage {};

  [[nodiscard]] Record* get_inline_records() const {
    if constexpr (Layout::kInlineCapacity == 0) {
      return nullptr;
    } else {
      return reinterpret_cast<Record*>(const_cast<std::byte*>(inline_records_.bytes));
    }
  }

  template <class T>
  [[nodiscard]] TreeIterator<T> make_iterator(const Node* leaf, std::size_t index) const {
    std::span<const T> inline_values;
    if constexpr (std::is_same_v<T, Record>) {
      if (!root_) inline_values = get_flat_records();
    }
    return TreeIterator<T>::template create<Layout>(root_.get(), leaf, inline_values, index);
  }

  template <class Visit>
  static void visit_leaves(const Node* node, Visit& visit) {
    if (node->height == 0) return visit(get_span<Record>(node), node);
    for (const auto& branch : get_span<Branch<Layout>>(node))
      visit_leaves(branch.child.get(), visit);
  }

  template <class Visit>
  static void visit_last_keys(const Node* node, Visit& visit) {
    for (const auto& branch : get_span<Branch<Layout>>(node))
      node->height > 1 ? visit_last_keys(branch.child.get(), visit) : visit(branch.last_key);
  }

  static void prefetch_samples(std::span<const Record> records) {
    constexpr std::size_t kSampleCount = 16;
    for (std::size_t i = 1; i < kSampleCount; ++i)
      __builtin_prefetch(&records[records.size() * i / kSampleCount]);
  }

  static std::size_t get_branch_index(const Node* node, std::uint64_t path) {
    return path >> kPathBits * (node->height - 1U) & ((1U << kPathBits) - 1);
  }

  [[nodiscard]] bool has_space(const Cursor& cursor, const Record& record) const {
    if (!root_) return size_ < Layout::kInlineCapacity;
    return !cursor.is_shared && cursor.leaf->size < cursor.leaf->capacity &&
           get_text_size<Layout>(record) <= cursor.leaf->free_text_size;
  }

  /// Calls `change` on the node of `height` on `path`. Before that it unshares the ancestors, and
  /// after that it updates their keys and removes empty nodes.
  template <class Change>
  static void change_on_path(Pointer& node, std::uint64_t path, unsigned height,
                             const Change& change) {
    if (node->height == height) return change(node);
    if (node->is_shared()) reallocate_inner_node(node);
    const std::size_t index = get_branch_index(node.get(), path);
    Branch<Layout>& branch = get_elements<Branch<Layout>>(node.get())[index];
    change_on_path(branch.child, path, height, change);
    if (branch.child->size == 0) return erase_element<Branch<Layout>>(node.get(), index);
    branch.last_key = get_last_key<Layout>(branch.child.get());
  }

  /// Replaces `node` with an unshared copy that has space for `kMaxBranchCount` branches.
  static void reallocate_inner_node(Pointer& node) {
    const auto branches = get_span<Branch<Layout>>(node.get());
    Pointer copy = allocate_for(branches, node->height, 0);
    fill_node<Layout>(copy.get(), branches, !node->is_shared());
    node = std::move(copy);
  }

  /// An empty node with space for `elements`, for more like them, and for `extra_text_size` bytes.
  template <class Element>
  static Pointer allocate_for(std::span<const Element> elements, unsigned height,
                              std::size_t extra_text_size) {
    const std::size_t size = elements.size();
    const std::size_t capacity =
        height > 0 ? kMaxBranchCount : std::max(size, std::min(2 * size, kLeafSize));
    const std::size_t text_size = get_text_size<Layout>(elements);
    const std::size_t min_text_size = text_size + extra_text_size;
    const std::size_t spare_text_size = text_size / 4 + text_size * (capacity - size) / size;
    return Pointer::template allocate<Element>(
        capacity,
        std::max(min_text_size, std::min(min_text_size + spare_text_size, kMaxLeafTextSize)),
        height);
  }

  /// Replaces the leaf on `path` with an unshared copy that has spare capacity.
  [[gnu::noinline]] Node* reallocate_leaf(std::uint64_t path, std::size_t extra_text_size) {
    Node* result = nullptr;
    change_on_path(root_, path, 0, [&](Pointer& leaf) {
      const auto records = get_span<Record>(leaf.get());
      Pointer copy = allocate_for(records, 0, extra_text_size);
      fill_node<Layout>(copy.get(), records, !leaf->is_shared());
      leaf = std::move(copy);
      result = leaf.get();
    });
    return result;
  }

  /// Splits or reallocates the cursor's leaf, as one step towards space for a record and its text.
  void grow_leaf(const Cursor& cursor, std::size_t text_size) {
    const auto records = get_span<Record>(cursor.leaf);
    if (records.size() >= kLeafSize ||
        (records.size() >= 2 && get_text_size<Layout>(records) + text_size > kMaxLeafTextSize)) {
      split_on_path(cursor);
    } else {
      reallocate_leaf(cursor.path, text_size);
    }
  }

  void replace_with_text(Cursor cursor, Record record) {
    const std::string text(
        Layout::get_text(record));  // it may be in a leaf that is about to be freed
    Layout::get_text(record) = text;
    for (; cursor.is_shared || text.size() > cursor.leaf->free_text_size;
         cursor = seek(Layout::get_key(record)))
      grow_leaf(cursor, text.size());
    erase_element<Record>(const_cast<Node*>(cursor.leaf), cursor.index);
    insert_element<Layout>(const_cast<Node*>(cursor.leaf), cursor.index, record);
  }

  [[gnu::noinline]] Record& insert_with_reallocation(Record record) {
    std::string text;  // the record's text may be in a leaf that is about to be freed
    if constexpr (HasText<Layout>) Layout::get_text(record) = text = Layout::get_text(record);
    if (!root_) {
      Pointer leaf = Pointer::template allocate<Record>(2 * size_ + 1, text.size());
      if (size_ == 0) {
        insert_element<Layout>(leaf.get(), 0, std::move(record));
        *this = Tree(std::move(leaf), 1);
        return *get_elements<Record>(root_.get());
      }
      fill_node<Layout>(leaf.get(), get_flat_records());
      root_ = std::move(leaf);
    }
    for (;;) {
      const Cursor cursor = seek(Layout::get_key(record));
      if (has_space(cursor, record)) return insert(cursor, std::move(record));
      grow_leaf(cursor, text.size());
    }
  }

  /// Takes one step towards splitting the cursor's leaf: its full ancestors are split first.
  void split_on_path(const Cursor& cursor) {
    unsigned parent_height = 0;
    for (const Node* node = root_.get(); node->height > 0;) {
      if (node->size < kMaxBranchCount) parent_height = node->height;
      node = get_span<Branch<Layout>>(node)[get_branch_index(node, cursor.path)].child.get();
    }
    if (parent_height == 0) {
      parent_height = root_->height + 1U;
      Pointer root = Pointer::template allocate<Branch<Layout>>(kMaxBranchCount, 0, parent_height);
      insert_element<Layout>(root.get(), 0,
                             Branch<Layout>{get_last_key<Layout>(root_.get()), std::move(root_)});
      root_ = std::move(root);
    }
    change_on_path(root_, cursor.path, parent_height, [&](Pointer& parent) {
      if (parent->is_shared() || parent->size == parent->capacity) reallocate_inner_node(parent);
      const std::size_t index = get_branch_index(parent.get(), cursor.path);
      if (parent_height > 1)
        return split_child<Branch<Layout>>(parent.get(), index, kMaxBranchCount / 2);
      // Inserts in ascending or descending order produce full leaves.
      const std::size_t size = cursor.leaf->size;
      const bool is_first = cursor.path == 0 && cursor.index == 0;
      split_child<Record>(parent.get(), index,
                          cursor.record == nullptr ? size - 1
                          : is_first               ? 1
                                                   : size / 2);
    });
  }

  template <class Element>
  static void split_child(Node* parent, std::size_t index, std::size_t left_size) {
    Branch<Layout>& branch = get_elements<Branch<Layout>>(parent)[index];
    const auto elements = get_span<Element>(branch.child.get());
    const bool is_move = !branch.child->is_shared();
    Pointer left = allocate_for(elements.first(left_size), branch.child->height, 0);
    Pointer right = allocate_for(elements.subspan(left_size), branch.child->height, 0);
    fill_node<Layout>(left.get(), elements.first(left_size), is_move);
    fill_node<Layout>(right.get(), elements.subspan(left_size), is_move);
    branch = {get_last_key<Layout>(left.get()), std::move(left)};
    insert_element<Layout>(parent, index + 1,
                           Branch<Layout>{get_last_key<Layout>(right.get()), std::move(right)});
  }

  Pointer root_;  // null while the records are inline
  std::size_t size_ = 0;
  [[no_unique_address]] std::conditional_t<Layout::kInlineCapacity == 0, NoStorage, InlineStorage>
      inline_records_;
};

}  // namespace splitkey::detail
