#pragma once

#include <concepts>
#include <cstddef>
#include <span>

#include "splitkey/base/task_runner.hpp"
#include "splitkey/types/detail/count.hpp"
#include "splitkey/types/detail/id_chunk.hpp"
#include "splitkey/types/detail/member_set.hpp"

namespace splitkey::detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

/// The types for which the library compiles `IdSet`.
template <class T>
concept Id = OneOf<T, int, unsigned, long, unsigned long, long long, unsigned long long>;

/// The members of a `GrowSet` of 32-bit or 64-bit integers. A sparse set holds them as records, and
/// a dense set as chunks; a set changes its representation as its density changes.
template <Id T>
class IdSet {
 public:
  IdSet() = default;
  /// The union of two or more sets.
  explicit IdSet(std::span<const IdSet* const> sets);
  IdSet(std::span<const IdSet* const> sets, TaskRunner& runner);

  bool insert(T id);
  void merge(const IdSet& other);
  /// `ids` must be strictly ascending.
  void merge_sorted(std::span<const T> ids);

  [[nodiscard]] bool contains(T id) const;
  [[nodiscard]] std::size_t size() const { return dense_size_.count + ids_.size(); }
  [[nodiscard]] TreeIterator<T> begin() const {
    return is_dense() ? chunks_.begin() : ids_.begin();
  }
  [[nodiscard]] TreeIterator<T> end() const { return is_dense() ? chunks_.end() : ids_.end(); }
  [[nodiscard]] SizedRange<IdIterator<T>> get_views() const {
    return {{ids_.begin(), chunks_.template begin<IdChunk>()}, {}, size()};
  }

  bool operator==(const IdSet& other) const;

 private:
  using Chunks = Tree<ChunkLayout<T>>;

  [[nodiscard]] bool is_dense() const { return !chunks_.empty(); }
  [[nodiscard]] std::size_t estimate_chunk_count() const;
  static bool has_dense_union(std::span<const IdSet* const> sets);
  /// This set must be empty.
  void assign_union(std::span<const IdSet* const> sets, TaskRunner* runner);
  void merge_large(const IdSet& other);
  void choose_representation();

  Chunks chunks_;  // at most one of the two trees is in use
  Count dense_size_;
  MemberTree<T> ids_;
};

}  // namespace splitkey::detail
