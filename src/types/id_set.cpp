#include "splitkey/types/detail/id_set.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "base/integer_union.hpp"
#include "types/chunk_union.hpp"

namespace splitkey::detail {
namespace {

// A set becomes dense at the first density, in ids per chunk, and sparse again below the second.
constexpr std::size_t kMinDensityToPack = 12;
constexpr std::size_t kMinDensityToStayPacked = 6;
// A smaller set is never dense, and merges faster without the set-up of `IntegerUnion`.
constexpr std::size_t kMinDenseSize = 256;

template <class T>
struct BitPosition {
  explicit BitPosition(T id) : offset(ChunkLayout<T>::get_offset(id)) {}

  [[nodiscard]] std::uint64_t get_chunk_index() const { return offset / IdChunk::kBitCount; }
  [[nodiscard]] bool is_set(const IdChunk& chunk) const {
    return (chunk.words[offset % IdChunk::kBitCount / 64] >> offset % 64 & 1) != 0;
  }
  void set(IdChunk& chunk) const {
    chunk.words[offset % IdChunk::kBitCount / 64] |= std::uint64_t{1} << offset % 64;
  }

  std::uint64_t offset;
};

}  // namespace

template <Id T>
IdSet<T>::IdSet(std::span<const IdSet* const> sets) {
  if (sets.size() == 2 && sets[0]->size() + sets[1]->size() < kMinDenseSize) {
    assign_merge(ids_, sets[0]->ids_, sets[1]->ids_, MemberPolicy<T>());
  } else {
    assign_union(sets, nullptr);
  }
}

template <Id T>
IdSet<T>::IdSet(std::span<const IdSet* const> sets, TaskRunner& runner) {
  assign_union(sets, &runner);
}

template <Id T>
bool IdSet<T>::insert(T id) {
  if (!is_dense()) {
    if (!ids_.insert_if_absent(id)) return false;
    // The density is checked at four sizes between each two powers of two.
    if (size() >= kMinDenseSize && size() >> std::countr_zero(size()) < 8) choose_representation();
    return true;
  }
  const BitPosition position(id);
  const auto cursor = chunks_.seek(position.get_chunk_index());
  const bool has_chunk = chunks_.is_at(cursor, position.get_chunk_index());
  if (has_chunk && position.is_set(*cursor.record)) return false;
  position.set(has_chunk ? chunks_.edit(cursor)
                         : chunks_.insert(cursor, {position.get_chunk_index(), {}}));
  ++dense_size_.count;
  choose_representation();
  return true;
}

template <Id T>
bool IdSet<T>::contains(T id) const {
  if (!is_dense()) return ids_.find(id) != nullptr;
  const BitPosition position(id);
  const IdChunk* const chunk = chunks_.find(position.get_chunk_index());
  return chunk != nullptr && position.is_set(*chunk);
}

template <Id T>
void IdSet<T>::merge(const IdSet& other) {
  if (size() + other.size() >= kMinDenseSize) return merge_large(other);
  assign_merge(ids_, ids_, other.ids_, MemberPolicy<T>());
}

template <Id T>
[[gnu::noinline]] void IdSet<T>::merge_large(const IdSet& other) {
  if (is_dense() ? other.size() <= chunks_.size() / 8 : ids_.prefers_point_updates(other.size())) {
    for (const T id : other.get_views()) insert(id);
  } else {
    *this = IdSet(std::array<const IdSet*, 2>{this, &other});
  }
}

template <Id T>
void IdSet<T>::merge_sorted(std::span<const T> ids) {
  if (is_dense() || ids_.empty() || ids.size() <= kMaxSmallMergeSize ||
      ids_.prefers_point_updates(ids.size())) {
    IdSet other;
    other.ids_ = build_tree<MemberLayout<T>>(ids);
    return merge(other);
  }
  std::array readers{TreeReader(ids_), TreeReader<MemberLayout<T>>(ids)};
  ids_ = IntegerUnion<T>::merge(readers, ids_.size() + ids.size());
  choose_representation();
}

template <Id T>
bool IdSet<T>::operator==(const IdSet& other) const {
  if (is_dense() == other.is_dense()) return ids_ == other.ids_ && chunks_ == other.chunks_;
  return size() == other.size() && std::ranges::equal(get_views(), other.get_views());
}

// It assumes that ids are spread evenly over the key range of each leaf.
template <Id T>
std::size_t IdSet<T>::estimate_chunk_count() const {
  if (ids_.empty()) return chunks_.size();
  std::size_t count = 0;
  std::uint64_t previous_index = BitPosition(*ids_.begin()).get_chunk_index();
  ids_.for_each_last_key([&](T id) {
    const std::uint64_t index = BitPosition(id).get_chunk_index();
    count += std::min<std::uint64_t>(MemberTree<T>::kLeafSize,
                                     index - std::exchange(previous_index, index));
  });
  return std::min(count + 1, ids_.size());
}

template <Id T>
bool IdSet<T>::has_dense_union(std::span<const IdSet* const> sets) {
  std::size_t id_count = 0;
  std::uint64_t first_index = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t last_index = 0;
  for (const IdSet* set : sets) {
    if (set->size() == 0) continue;
    id_count += set->size();
    first_index = std::min(first_index, BitPosition(*set->get_views().begin()).get_chunk_index());
    last_index = std::max(
        last_index, set->is_dense() ? get_last_key<ChunkLayout<T>>(set->chunks_.get_root())
                                    : BitPosition(*std::prev(set->ids_.end())).get_chunk_index());
  }
  if (id_count < kMinDenseSize) return false;
  if (id_count / kMinDensityToPack > last_index - first_index) return true;
  if (std::ranges::none_of(sets, &IdSet::is_dense)) return false;
  std::size_t chunk_count = 0;
  for (const IdSet* set : sets) chunk_count += set->estimate_chunk_count();
  return id_count >= kMinDensityToStayPacked * chunk_count;
}

template <Id T>
void IdSet<T>::assign_union(std::span<const IdSet* const> sets, TaskRunner* runner) {
  if (has_dense_union(sets)) {
    const auto get_chunks = [](const IdSet& set) -> const Chunks& { return set.chunks_; };
    const auto get_ids = [](const IdSet& set) -> const MemberTree<T>& { return set.ids_; };
    chunks_ = merge_as_chunks<T>(ProjectedPointers<Chunks>(sets, get_chunks).get(),
                                 ProjectedPointers<MemberTree<T>>(sets, get_ids).get(),
                                 dense_size_.count);
  } else {
    std::vector<MemberTree<T>> unpacked;
    unpacked.reserve(static_cast<std::size_t>(std::ranges::count_if(sets, &IdSet::is_dense)));
    const ProjectedPointers<MemberTree<T>> trees(
        sets, [&](const IdSet& set) -> const MemberTree<T>& {
          return set.is_dense()
                     ? unpacked.emplace_back(build_tree<MemberLayout<T>>(set.get_views()))
                     : set.ids_;
        });
    const auto merge_ids = [](std::span<const MemberTree<T>* const> inputs) {
      SmallVector<TreeReader<MemberLayout<T>>> readers(inputs.size());
      for (const MemberTree<T>* input : inputs) readers.push_back(TreeReader(*input));
      return IntegerUnion<T>::merge(readers, count_records(inputs));
    };
    ids_ = runner != nullptr ? merge_by_range(trees.get(), *runner, merge_ids)
                             : merge_ids(trees.get());
  }
  choose_representation();
}

template <Id T>
void IdSet<T>::choose_representation() {
  if (is_dense()) {
    if (size() >= std::max(kMinDenseSize, kMinDensityToStayPacked * chunks_.size())) return;
    ids_ = build_tree<MemberLayout<T>>(get_views());
    chunks_ = {};
    dense_size_.count = 0;
  } else if (size() >= kMinDenseSize && size() >= kMinDensityToPack * estimate_chunk_count()) {
    chunks_ = merge_as_chunks<T>({}, std::array{&std::as_const(ids_)}, dense_size_.count);
    ids_ = {};
  }
}

template class IdSet<int>;
template class IdSet<unsigned>;
template class IdSet<long>;
template class IdSet<unsigned long>;
template class IdSet<long long>;
template class IdSet<unsigned long long>;

}  // namespace splitkey::detail
