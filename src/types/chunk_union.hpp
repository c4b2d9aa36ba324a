#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "splitkey/base/tree_builder.hpp"
#include "splitkey/types/detail/id_chunk.hpp"
#include "splitkey/types/detail/member_set.hpp"

namespace splitkey::detail {

/// The union of chunks with 64 consecutive indexes.
struct ChunkWindow {
  static constexpr std::size_t kSize = 64;
  static constexpr std::size_t kWordCount = IdChunk::kBitCount / 64;

  /// Adds the leading chunks that are in the window, and returns their number.
  std::size_t add_chunks(std::span<const IdChunk> chunks);

  /// Adds the leading ids that are in the window, and returns their number.
  template <class T>
  std::size_t add_ids(std::span<const T> ids) {
    const std::uint64_t first_offset = first_index * IdChunk::kBitCount;
    std::uint64_t mask = used_mask;
    std::size_t count = 0;
    for (; count < ids.size(); ++count) {
      const std::uint64_t bit = ChunkLayout<T>::get_offset(ids[count]) - first_offset;
      if (bit >= kSize * IdChunk::kBitCount) break;
      words[bit / 64] |= std::uint64_t{1} << bit % 64;
      mask |= std::uint64_t{1} << bit / IdChunk::kBitCount;
    }
    used_mask = mask;
    return count;
  }

  /// Moves the union to `output`, adds its number of ids to `id_count`, and returns the end of the
  /// output.
  IdChunk* extract_chunks(IdChunk* output, std::size_t& id_count);

  std::uint64_t first_index = 0;
  std::uint64_t used_mask = 0;  ///< a bit for each chunk that is not empty
  alignas(64) std::array<std::uint64_t, kSize * kWordCount> words{};
};

/// The union of trees of chunks and trees of ids. It sets `id_count` to the number of ids in that.
template <class T>
Tree<ChunkLayout<T>> merge_as_chunks(std::span<const Tree<ChunkLayout<T>>* const> chunk_trees,
                                     std::span<const MemberTree<T>* const> id_trees,
                                     std::size_t& id_count) {
  struct Input {
    TreeReader<ChunkLayout<T>> chunks{std::span<const IdChunk>()};
    TreeReader<MemberLayout<T>> ids{std::span<const T>()};
  };
  struct HeapEntry {
    std::uint64_t next_index;
    Input* input;
  };
  SmallVector<Input> inputs(chunk_trees.size() + id_trees.size());
  for (const auto* tree : chunk_trees) {
    if (!tree->empty()) inputs.push_back({.chunks = TreeReader(*tree)});
  }
  for (const auto* tree : id_trees) {
    if (!tree->empty()) inputs.push_back({.ids = TreeReader(*tree)});
  }

  const auto is_later = [](const HeapEntry& a, const HeapEntry& b) {
    return a.next_index > b.next_index;
  };
  SmallVector<HeapEntry> heap;
  const auto enqueue = [&](Input& input) {
    if (input.chunks.is_at_end() && input.ids.is_at_end()) return;
    heap.push_back(
        {input.ids.is_at_end()
             ? input.chunks.get_run().front().index
             : ChunkLayout<T>::get_offset(input.ids.get_run().front()) / IdChunk::kBitCount,
         &input});
    std::push_heap(heap.begin(), heap.end(), is_later);
  };
  for (Input& input : inputs) enqueue(input);

  LeafList<ChunkLayout<T>> leaves;
  ChunkWindow window;
  // Sparse windows are collected here, until they fill a leaf.
  SmallVector<IdChunk, ChunkWindow::kSize / 2> pending;
  std::size_t total_id_count = 0;
  while (!heap.empty()) {
    window.first_index = heap[0].next_index;
    while (!heap.empty() && heap[0].next_index < window.first_index + ChunkWindow::kSize) {
      std::pop_heap(heap.begin(), heap.end(), is_later);
      Input& input = *heap.end()[-1].input;
      heap.resize(heap.size() - 1);
      while (const std::size_t count = window.add_chunks(input.chunks.get_run()))
        input.chunks.skip(count);
      while (const std::size_t count = window.add_ids(input.ids.get_run())) input.ids.skip(count);
      enqueue(input);
    }
    const std::size_t size =
        pending.size() + static_cast<std::size_t>(std::popcount(window.used_mask));
    if (size < ChunkWindow::kSize / 2 && !heap.empty()) {
      window.extract_chunks(pending.end(), total_id_count);
      pending.resize(size);
      continue;
    }
    auto leaf = NodePointer<ChunkLayout<T>>::template allocate<IdChunk>(size, 0);
    window.extract_chunks(
        std::copy(pending.begin(), pending.end(), get_elements<IdChunk>(leaf.get())),
        total_id_count);
    leaf->size = static_cast<std::uint16_t>(size);
    leaves.push_back(std::move(leaf));
    pending.resize(0);
  }
  Tree<ChunkLayout<T>> result = leaves.finish();
  id_count = total_id_count;
  return result;
}

}  // namespace splitkey::detail
