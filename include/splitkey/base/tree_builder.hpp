#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "splitkey/base/small_vector.hpp"
#include "splitkey/base/tree.hpp"
#include "splitkey/base/tree_reader.hpp"

namespace splitkey::detail {

/// Leaves in key order, from which `finish` makes a tree.
template <class Layout>
class LeafList {
 public:
  LeafList() {}  // NOLINT(*-use-equals-default): leaves the storage uninitialized
  LeafList(const LeafList&) = delete;
  LeafList& operator=(const LeafList&) = delete;
  ~LeafList() {
    for (const Entry& entry : entries_) Pointer::adopt(entry.node);
  }

  [[nodiscard]] std::size_t get_record_count() const { return record_count_; }

  void push_back(NodePointer<Layout> leaf) {
    entries_.push_back({get_last_key<Layout>(leaf.get()), leaf.get()});
    record_count_ += leaf.release()->size;
  }

  Tree<Layout> finish() {
    constexpr std::size_t kBranchCount = Tree<Layout>::kMaxBranchCount;
    for (unsigned height = 1; entries_.size() > 1; ++height) {
      std::size_t parent_count = 0;
      for (std::size_t first = 0; first < entries_.size(); first += kBranchCount) {
        const std::size_t end = std::min(first + kBranchCount, entries_.size());
        Pointer parent = Pointer::template allocate<Branch<Layout>>(end - first, 0, height);
        for (std::size_t i = first; i < end; ++i) {
          new (get_elements<Branch<Layout>>(parent.get()) + parent->size++) Branch<Layout>{
              entries_[i].last_key, Pointer::adopt(std::exchange(entries_[i].node, nullptr))};
        }
        entries_[parent_count++] = {entries_[end - 1].last_key, parent.release()};
      }
      entries_.resize(parent_count);
    }
    return {Pointer::adopt(entries_.empty() ? nullptr : std::exchange(entries_[0].node, nullptr)),
            record_count_};
  }

 private:
  using Pointer = NodePointer<Layout>;

  struct Entry {
    KeyOf<Layout> last_key;
    Node* node;
  };

  SmallVector<Entry> entries_;
  std::size_t record_count_ = 0;
};

/// A leaf of the `size` records that `generate()` returns in key order. They must have no text.
template <class Layout, class Generate>
NodePointer<Layout> generate_leaf(std::size_t size, Generate&& generate) {
  using Record = RecordOf<Layout>;
  auto leaf = NodePointer<Layout>::template allocate<Record>(size, 0);
  for (std::size_t i = 0; i < size; ++i, ++leaf->size)
    new (get_elements<Record>(leaf.get()) + i) Record(generate());
  return leaf;
}

/// A tree of the `size` records that `generate()` returns in key order. They must have no text.
template <class Layout, class Generate>
Tree<Layout> generate_tree(std::size_t size, Generate generate) {
  LeafList<Layout> leaves;
  while (leaves.get_record_count() < size)
    leaves.push_back(generate_leaf<Layout>(
        std::min(size - leaves.get_record_count(), Tree<Layout>::kLeafSize), generate));
  return leaves.finish();
}

/// Records that are cheap to copy as bytes, which `TreeBuilder` and the merges need.
template <class Layout>
concept PlainLayout = std::is_trivially_copyable_v<RecordOf<Layout>> &&
                      sizeof(RecordOf<Layout>) <= 128 && alignof(RecordOf<Layout>) <= 16;

/// Uninitialized space for the merge of two trees that have no nodes.
template <class Layout>
union InlineBuffer {
  static constexpr std::size_t kSize = 2 * Layout::kInlineCapacity;

  InlineBuffer() {}  // NOLINT(*-use-equals-default): leaves the storage uninitialized

  RecordOf<Layout> records[std::max<std::size_t>(kSize, 1)];
};

/// Builds a tree from records in key order, which are written directly into its leaves.
template <PlainLayout Layout>
class TreeBuilder {
 public:
  using Record = RecordOf<Layout>;

  static constexpr std::size_t kMaxLeafSize = Tree<Layout>::kLeafSize * 9 / 8;

  /// At most `max_size` records will be written.
  explicit TreeBuilder(std::size_t max_size) : max_size_(max_size) {
    if (!is_buffered()) return;
    output_.next = buffer_.records;
    output_.end = buffer_.records + max_size;
  }

  /// Where the next records are written.
  LeafCursor<Record>& get_output() { return output_; }

  [[nodiscard]] bool has_space(std::size_t text_size = 0) const {
    return output_.size() > 0 && text_size <= output_.get_free_text_size();
  }

  /// Starts a leaf for up to `capacity` records, with `text_size_per_record` bytes for each and at
  /// least `min_text_size` bytes.
  void open_leaf(std::size_t capacity = kMaxLeafSize, std::size_t text_size_per_record = 0,
                 std::size_t min_text_size = 0) {
    close_leaf();
    capacity = std::min({capacity, kMaxLeafSize, max_size_ - leaves_.get_record_count()});
    const std::size_t text_size =
        std::min(capacity * text_size_per_record, Tree<Layout>::kMaxLeafTextSize);
    leaf_ = Pointer::template allocate<Record>(capacity, std::max(text_size, min_text_size));
    output_ = LeafCursor<Record>(leaf_.get());
  }

  void push_back(const Record& record)
    requires(!HasText<Layout>)
  {
    if (!has_space()) open_leaf();
    *output_.next++ = record;
  }

  /// Appends the records of a sized range for which `is_kept` is true.
  template <class Range, class Predicate = AlwaysTrue>
  void append(const Range& records, TextSource source = TextSource::kLeaf, Predicate is_kept = {}) {
    auto next = records.begin();
    for (std::size_t count = records.size(); count > 0;) {
      if (!has_space(get_text_size<Layout>(Record(*next)))) open_leaf_for(next, count);
      LeafCursor<Record> output = output_;
      const std::size_t final_count = count - std::min(count, output.size());
      if constexpr (!HasText<Layout> && std::is_same_v<Predicate, AlwaysTrue> &&
                    std::contiguous_iterator<decltype(next)>) {
        output.next = copy_array(&*next, count - final_count, output.next);
        next += static_cast<std::ptrdiff_t>(std::exchange(count, final_count) - final_count);
      }
      for (; count > final_count; --count, ++next) {
        const Record& record = *next;
        if (!write_record<Layout>(output, record, source, to_mask(is_kept(record)))) break;
      }
      output_ = output;
    }
  }

  /// Appends the next `count` records of the reader's run, and shares them if they are a leaf.
  void append_from(TreeReader<Layout>& reader, std::size_t count) {
    if (const Node* const leaf = reader.get_shareable_leaf();
        leaf != nullptr && count == leaf->size) {
      append_leaf(Pointer::share(leaf));
    } else {
      append(reader.get_run().first(count));
    }
    reader.skip(count);
  }

  void append_leaf(NodePointer<Layout> leaf) {
    close_leaf();
    leaves_.push_back(std::move(leaf));
  }

  Tree<Layout> finish() {
    Tree<Layout> tree;
    finish(tree);
    return tree;
  }

  void finish(Tree<Layout>& tree) {
    if constexpr (Layout::kInlineCapacity > 0) {
      if (is_buffered())
        return tree.assign(buffer_.records,
                           static_cast<std::size_t>(output_.next - buffer_.records));
    }
    close_leaf();
    tree = leaves_.finish();
  }

 private:
  using Pointer = NodePointer<Layout>;

  [[nodiscard]] bool is_buffered() const { return max_size_ <= InlineBuffer<Layout>::kSize; }

  template <class Iterator>
  void open_leaf_for(Iterator next, std::size_t count) {
    if constexpr (!HasText<Layout>) return open_leaf();
    const std::size_t min_text_size = get_text_size<Layout>(Record(*next));
    std::size_t text_size = 0;
    std::size_t sample_size = 0;
    for (;
         sample_size < std::min(count, kMaxLeafSize) && text_size < Tree<Layout>::kMaxLeafTextSize;
         ++sample_size, ++next)
      text_size += get_text_size<Layout>(Record(*next));
    const bool is_text_limited = text_size >= Tree<Layout>::kMaxLeafTextSize;
    open_leaf(is_text_limited ? sample_size : kMaxLeafSize, text_size / sample_size + 1,
              min_text_size);
  }

  void close_leaf() {
    if (!leaf_) return;
    std::exchange(output_, {}).commit(leaf_.get());
    Pointer leaf = std::move(leaf_);
    if (leaf->size == 0) return;
    const std::size_t text_size = get_used_text_size<Layout>(leaf.get());
    const std::size_t free_size =
        (leaf->capacity - leaf->size) * sizeof(Record) + leaf->free_text_size;
    if (free_size <= leaf->size * sizeof(Record) + text_size)
      return leaves_.push_back(std::move(leaf));
    Pointer copy = Pointer::template allocate<Record>(leaf->size, text_size);
    fill_node<Layout>(copy.get(), get_span<Record>(leaf.get()));
    leaves_.push_back(std::move(copy));
  }

  std::size_t max_size_;
  LeafCursor<Record> output_;  // in leaf_ or buffer_
  Pointer leaf_;
  LeafList<Layout> leaves_;
  InlineBuffer<Layout> buffer_;
};

/// A tree of a sized range of records that are in key order.
template <PlainLayout Layout, class Range>
Tree<Layout> build_tree(const Range& records, TextSource source = TextSource::kExternal) {
  TreeBuilder<Layout> builder(records.size());
  builder.append(records, source);
  return builder.finish();
}

}  // namespace splitkey::detail
