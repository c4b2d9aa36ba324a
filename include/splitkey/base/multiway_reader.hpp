#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "splitkey/base/merge_kernel.hpp"
#include "splitkey/base/small_vector.hpp"
#include "splitkey/base/tree_reader.hpp"

namespace splitkey::detail {

/// Reads the records of several trees in key order, for a merge that needs only the first of them.
/// A key that several trees have may be read more than once.
template <class Layout, class Policy>
class MultiwayReader {
 public:
  using Record = RecordOf<Layout>;

  explicit MultiwayReader(std::size_t max_tree_count)
      : readers_(max_tree_count), heap_(max_tree_count) {}

  void add_tree(const Tree<Layout>& tree) {
    if (tree.empty()) return;
    readers_.push_back(Reader(tree));
    heap_.push_back(readers_.end() - 1);
    std::push_heap(heap_.begin(), heap_.end(), is_after);
  }

  /// Returns the number of records written, which is 0 only at the end.
  std::size_t read_records(std::span<Record> records) {
    ArrayCursor<Record> output{records.data(), records.data() + records.size()};
    while (output.size() > 0 && !heap_.empty())
      heap_.size() == 2 ? read_from_pair(output) : read_from_heap(output);
    return records.size() - output.size();
  }

 private:
  using Reader = TreeReader<Layout>;

  static constexpr auto is_after = [](const Reader* a, const Reader* b) {
    return Layout::get_key(b->get_run().front()) < Layout::get_key(a->get_run().front());
  };

  void read_from_heap(ArrayCursor<Record>& output) {
    std::pop_heap(heap_.begin(), heap_.end(), is_after);
    Reader& least = *heap_.end()[-1];
    *output.next++ = least.get_run().front();
    least.skip(1);
    least.is_at_end() ? heap_.resize(heap_.size() - 1)
                      : std::push_heap(heap_.begin(), heap_.end(), is_after);
  }

  void read_from_pair(ArrayCursor<Record>& output) {
    Reader& left = *heap_[0];
    Reader& right = *heap_[1];
    MergeCursor<Record, ArrayCursor<Record>> cursor{left.get_run(), right.get_run(), output};
    Policy policy;
    prefetcher_.set_positions(left, right);
    merge_until_exhausted(policy, cursor, prefetcher_);
    output = cursor.output;
    left.skip(left.get_run().size() - cursor.left.size());
    right.skip(right.get_run().size() - cursor.right.size());
    heap_.resize(static_cast<std::size_t>(
        std::remove_if(heap_.begin(), heap_.end(), [](const Reader* r) { return r->is_at_end(); }) -
        heap_.begin()));
  }

  SmallVector<Reader> readers_;
  SmallVector<Reader*> heap_;
  MergePrefetcher prefetcher_;
};

}  // namespace splitkey::detail
