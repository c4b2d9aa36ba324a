#pragma once

#include <cstddef>
#include <cstdint>

#include "splitkey/base/tree_reader.hpp"

namespace splitkey::detail {

[[gnu::always_inline]] inline void prefetch_lines(std::uintptr_t address, std::size_t line_count) {
  for (std::size_t i = 0; i < line_count; ++i) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(address + i * kCacheLineSize));
  }
}

/// Prefetches the leaf that follows the one being read. The hardware cannot: leaves are separate
/// allocations, and their text is in order of insertion.
class LeafPrefetcher {
 public:
  /// How many records are read, at most, for each call of `prefetch_part`.
  static constexpr std::size_t kBatchSize = 16;

  template <class Layout>
  void set_position(const TreeReader<Layout>& reader) {
    const Node* const leaf = reader.peek_next_leaf();
    if (leaf == leaf_ || leaf == nullptr) return;
    leaf_ = leaf;
    next_ = reinterpret_cast<std::uintptr_t>(leaf);
    distance_ = next_ - reinterpret_cast<std::uintptr_t>(reader.get_leaf());
    if constexpr (HasText<Layout>) {
      end_ = reinterpret_cast<std::uintptr_t>(leaf->text_end);
      line_count_ = static_cast<unsigned>((end_ - next_) / kCacheLineSize) /
                        static_cast<unsigned>(reader.get_run().size() / kBatchSize + 1) +
                    1;
    } else {
      end_ = reinterpret_cast<std::uintptr_t>(get_elements<RecordOf<Layout>>(leaf) + leaf->size);
      line_count_ = (kBatchSize * sizeof(RecordOf<Layout>) + kCacheLineSize - 1) / kCacheLineSize;
    }
  }

  void prefetch_part() {
    if (next_ >= end_) return;
    prefetch_lines(next_, line_count_);
    next_ += line_count_ * kCacheLineSize;
  }

  /// Instead of `prefetch_part`: prefetches the records with the same indexes in the next leaf.
  template <class Record>
  [[gnu::always_inline]] void prefetch_counterparts(const Record* records,
                                                    std::size_t count) const {
    prefetch_lines(reinterpret_cast<std::uintptr_t>(records) + distance_,
                   (count * sizeof(Record) + kCacheLineSize - 1) / kCacheLineSize);
  }

 private:
  const Node* leaf_ = nullptr;
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
  std::uintptr_t distance_ = 0;
  std::size_t line_count_ = 0;
};

/// Prefetches the next leaf of both inputs of a merge.
struct MergePrefetcher {
  template <class Layout>
  void set_positions(const TreeReader<Layout>& left_reader,
                     const TreeReader<Layout>& right_reader) {
    left.set_position(left_reader);
    right.set_position(right_reader);
  }

  void prefetch_batch() {
    left.prefetch_part();
    right.prefetch_part();
  }

  LeafPrefetcher left;
  LeafPrefetcher right;
};

}  // namespace splitkey::detail
