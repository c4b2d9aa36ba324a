#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>

#include "base/integer_kernels.hpp"
#include "splitkey/base/member_layout.hpp"
#include "splitkey/base/tree_merge.hpp"

namespace splitkey::detail {

/// The union of any number of sparse sets of ids. It sweeps the key space in slices that fit in the
/// cache: it copies each input's part of a slice into one array, and merges the parts there.
template <class T>
class IntegerUnion {
 public:
  using Reader = TreeReader<MemberLayout<T>>;

  /// Consumes and reorders the readers, which have `id_count` ids in all.
  static MemberTree<T> merge(std::span<Reader> readers, std::size_t id_count) {
    return IntegerUnion(readers, id_count).run();
  }

 private:
  using Kernel = InterleavedUnion<T>;
  using Builder = TreeBuilder<MemberLayout<T>>;

  /// Between these numbers of ids, each stream of the kernel writes directly into a leaf of its
  /// own.
  static constexpr std::size_t kMinDirectCount = 768;
  static constexpr std::size_t kMaxDirectCount =
      Kernel::kStreamCount * 2 * Builder::kMaxLeafSize - Kernel::kOutputPadding;

  /// Above this many parts, a slice is sorted instead of merged in pairs.
  static constexpr std::size_t kMaxPairwisePartCount = 32;
  static constexpr std::size_t kPartPadding = Kernel::kInputPadding + Kernel::kOutputPadding;

  struct Part {
    std::size_t offset;
    std::size_t size;
  };

  static T get_front(const Reader& reader) { return reader.get_run().front(); }

  IntegerUnion(std::span<Reader> readers, std::size_t id_count)
      : active_(readers.first(0)),
        pending_(readers.begin(), std::remove_if(readers.begin(), readers.end(),
                                                 [](const Reader& r) { return r.is_at_end(); })),
        is_prefetched_(id_count * sizeof(T) > kMaxCachedSize),
        builder_(id_count) {
    std::sort(pending_.begin(), pending_.end(),
              [](const Reader& a, const Reader& b) { return get_front(a) < get_front(b); });
  }

  MemberTree<T> run() {
    while (!active_.empty() || !pending_.empty()) {
      const T last_id = choose_slice();
      const bool has_shared_leaves = share_leaves();
      if (!has_shared_leaves) merge_slice(last_id);
      is_after_shared_leaves_ = has_shared_leaves;
      active_ = {active_.begin(), std::remove_if(active_.begin(), active_.end(),
                                                 [](const Reader& r) { return r.is_at_end(); })};
    }
    return builder_.finish();
  }

  /// Returns the slice's last id, and activates the inputs that start in the slice.
  T choose_slice() {
    T last_id = std::numeric_limits<T>::max();
    for (const Reader& reader : active_) last_id = std::min(last_id, get_part_limit(reader));
    for (; !pending_.empty() && get_front(pending_.front()) <= last_id;
         pending_ = pending_.subspan(1)) {
      active_ = {active_.data(), active_.size() + 1};
      active_.back() = pending_.front();
      last_id = std::min(last_id, get_part_limit(active_.back()));
    }
    return last_id;
  }

  /// How many ids a slice takes from one input at most. It is small after leaves were shared.
  [[nodiscard]] std::size_t get_max_part_size() const {
    if (is_after_shared_leaves_) return 128;
    return std::clamp<std::size_t>(65'536 / active_.size(), 48, kMaxDirectCount / 2);
  }

  [[nodiscard]] T get_part_limit(const Reader& reader) const {
    std::size_t index = get_max_part_size() - 1;
    if (index < reader.get_run().size()) return reader.get_run()[index];
    for (Reader lookahead = reader; !lookahead.is_at_end();
         lookahead.skip(lookahead.get_run().size())) {
      if (index < lookahead.get_run().size()) return lookahead.get_run()[index];
      index -= lookahead.get_run().size();
    }
    return std::numeric_limits<T>::max();
  }

  void queue_next_slice() {
    prefetches_.clear();
    const std::size_t max_part_size = get_max_part_size();
    for (Reader lookahead : active_) {
      for (std::size_t count = max_part_size; count > 0 && !lookahead.is_at_end();) {
        const auto run = lookahead.get_run().first(std::min(count, lookahead.get_run().size()));
        prefetches_.add_range(std::as_bytes(run));
        count -= run.size();
        lookahead.skip(run.size());
      }
    }
  }

  /// With one or two active inputs, appends the runs that the union does not change.
  bool share_leaves() {
    if (active_.size() > 2) return false;
    bool has_progress = false;
    for (Reader& reader : active_) {
      Reader* const other =
          active_.size() == 2 ? &active_[&reader == active_.data() ? 1 : 0] : nullptr;
      while (!reader.is_at_end()) {
        const auto run = reader.get_run();
        if (!pending_.empty() && get_front(pending_.front()) <= run.back()) break;
        if (other != nullptr && !other->is_at_end() && get_front(*other) <= run.back() &&
            !skip_if_equal(*other, run))
          break;
        builder_.append_from(reader, run.size());
        has_progress = true;
      }
    }
    return has_progress;
  }

  void merge_slice(T last_id) {
    const bool uses_radix_sort = active_.size() > kMaxPairwisePartCount && !has_many_duplicates_;
    ids_.resize(0);
    parts_.resize(0);
    const std::size_t max_part_size = get_max_part_size();
    for (Reader& reader : active_)
      copy_part(reader, last_id, max_part_size, uses_radix_sort ? 0 : kPartPadding);
    if (is_prefetched_) queue_next_slice();
    scratch_.resize(0);
    scratch_.resize(ids_.size());
    std::size_t input_count = 0;
    for (const Part part : parts_) input_count += part.size;
    has_many_duplicates_ = (uses_radix_sort ? sort_parts() : merge_parts()) < input_count / 16;
  }

  void copy_part(Reader& reader, T last_id, std::size_t max_part_size, std::size_t padding) {
    const std::size_t offset = ids_.size();
    while (!reader.is_at_end() && get_front(reader) <= last_id) {
      // The rest of a long run is not in the slice, and so not in the cache.
      auto run = reader.get_run();
      run = run.first(
          std::min(run.size(), std::max(max_part_size + offset, ids_.size() + 16) - ids_.size()));
      if (run.back() > last_id)
        run = {run.data(), find_partition_point(run, [&](T id) { return id <= last_id; })};
      ids_.resize(ids_.size() + run.size());
      copy_array(run.data(), run.size(), ids_.end() - run.size());
      reader.skip(run.size());
    }
    if (ids_.size() == offset) return;
    parts_.push_back({offset, ids_.size() - offset});
    ids_.resize(ids_.size() + padding);
  }

  /// Appends the slice's union to the result, and returns its size.
  std::size_t sort_parts() {
    T min_id = ids_[0];
    T max_id = ids_[0];
    for (const Part part : parts_) {
      min_id = std::min(min_id, ids_[part.offset]);
      max_id = std::max(max_id, ids_[part.offset + part.size - 1]);
    }
    sort_ids(std::span<T>(ids_), min_id, max_id, scratch_.data(), prefetches_);
    const std::span<T> ids = ids_;
    std::size_t size = 0;
    T previous = ~ids[0];
    for (const T id : ids) {
      ids[size] = id;
      size += id != std::exchange(previous, id);
    }
    builder_.append(ids.first(size));
    return size;
  }

  /// Appends the slice's union to the result, and returns its size.
  std::size_t merge_parts() {
    T* input = ids_.data();
    T* output = scratch_.data();
    const auto get_padded = [&](Part part) {
      Kernel::write_padding(input + part.offset + part.size);
      return std::span<const T>(input + part.offset, part.size);
    };
    for (; parts_.size() > 2; std::swap(input, output)) {
      T* next = output;
      for (std::size_t i = 0; i < parts_.size(); i += 2) {
        const auto left = get_padded(parts_[i]);
        T* const end =
            i + 1 < parts_.size()
                ? Kernel::merge_contiguous(left, get_padded(parts_[i + 1]), next, prefetches_)
                : std::copy(left.begin(), left.end(), next);
        parts_[i / 2] = {static_cast<std::size_t>(next - output),
                         static_cast<std::size_t>(end - next)};
        next = end + kPartPadding;
      }
      parts_.resize((parts_.size() + 1) / 2);
    }
    if (parts_.size() == 2)
      return append_union(get_padded(parts_[0]), get_padded(parts_[1]), output);
    builder_.append(get_padded(parts_[0]));
    return parts_[0].size;
  }

  /// Returns the size of the union.
  std::size_t append_union(std::span<const T> left, std::span<const T> right, T* scratch) {
    const std::size_t count = left.size() + right.size();
    const bool is_direct = count >= kMinDirectCount && count <= kMaxDirectCount;
    std::array<NodePointer<MemberLayout<T>>, Kernel::kStreamCount> leaves;
    const auto allocate = [&, leaf = leaves.begin()](std::size_t capacity) mutable {
      if (!is_direct) return std::exchange(scratch, scratch + capacity);
      *leaf = NodePointer<MemberLayout<T>>::template allocate<T>(capacity, 0);
      return get_elements<T>(leaf++->get());
    };
    const auto parts = Kernel::merge(left, right, allocate, prefetches_);
    std::size_t size = 0;
    for (std::size_t i = 0; i < parts.size(); size += parts[i++].size()) {
      if (is_direct) {
        leaves[i]->size = static_cast<std::uint16_t>(parts[i].size());
        builder_.append_leaf(std::move(leaves[i]));
      } else {
        builder_.append(parts[i]);
      }
    }
    return size;
  }

  std::span<Reader> active_;   // have ids in the current slice or before it
  std::span<Reader> pending_;  // the others, by first id
  bool is_prefetched_;
  bool is_after_shared_leaves_ = false;
  bool has_many_duplicates_ = false;  // in the last slice; merging in pairs then does less work
  SmallVector<Part> parts_;
  SmallVector<T, 2304> ids_;
  SmallVector<T, 2304> scratch_;
  PrefetchQueue prefetches_;
  Builder builder_;
};

}  // namespace splitkey::detail
