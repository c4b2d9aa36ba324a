#pragma once

// Unions of sorted arrays of ids, as an expert would write them.

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace splitkey::bench {

/// An array that is allocated but not cleared.
template <class Id>
struct IdBuffer {
  explicit IdBuffer(std::size_t capacity)
      : memory(std::make_unique_for_overwrite<Id[]>(capacity)) {}
  [[nodiscard]] Id* begin() const { return memory.get(); }
  [[nodiscard]] Id* end() const { return last; }

  std::unique_ptr<Id[]> memory;
  Id* last = nullptr;
};

template <class Id>
IdBuffer<Id> merge_branchless(std::span<const Id> a, std::span<const Id> b) {
  IdBuffer<Id> result(a.size() + b.size());
  Id* next = result.begin();
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < a.size() && j < b.size()) {
    const Id x = a[i];
    const Id y = b[j];
    *next++ = std::min(x, y);
    i += static_cast<std::size_t>(x <= y);
    j += static_cast<std::size_t>(y <= x);
  }
  result.last = std::ranges::copy(b.subspan(j), std::ranges::copy(a.subspan(i), next).out).out;
  return result;
}

/// The number of arrays is a power of two.
template <class Id>
IdBuffer<Id> merge_branchless_tree(std::span<const std::vector<Id>> arrays) {
  if (arrays.size() == 2) return merge_branchless<Id>(arrays[0], arrays[1]);
  const std::size_t half = arrays.size() / 2;
  return merge_branchless<Id>(merge_branchless_tree(arrays.first(half)),
                              merge_branchless_tree(arrays.subspan(half)));
}

template <class Id>
IdBuffer<Id> concatenate_and_sort(std::span<const std::vector<Id>> arrays) {
  static const hwy::Sorter kSorter;
  std::size_t size = 0;
  for (const auto& array : arrays) size += array.size();
  IdBuffer<Id> result(size);
  result.last = result.begin();
  for (const auto& array : arrays) result.last = std::ranges::copy(array, result.last).out;
  kSorter(result.begin(), size, hwy::SortAscending());
  result.last = std::unique(result.begin(), result.end());
  return result;
}

}  // namespace splitkey::bench
