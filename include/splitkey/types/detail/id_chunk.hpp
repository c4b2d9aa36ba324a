#pragma once

// Dense ids as bitmaps.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <utility>
#include <vector>

#include "splitkey/base/tree_iterator.hpp"

namespace splitkey::detail {

/// Which of 512 consecutive ids are present. At least one is.
struct IdChunk {
  static constexpr unsigned kBitCount = 512;

  std::uint64_t index;  ///< the first id's offset from the least value of its type, divided by 512
  std::array<std::uint64_t, kBitCount / 64> words;

  /// The first set bit at or after `bit`, or `kBitCount`.
  [[nodiscard]] unsigned find_set_bit(unsigned bit) const {
    for (; bit < kBitCount; bit = (bit | 63) + 1) {
      if (const std::uint64_t rest = words[bit / 64] >> bit % 64; rest != 0)
        return bit + static_cast<unsigned>(std::countr_zero(rest));
    }
    return kBitCount;
  }

  friend bool operator==(const IdChunk&, const IdChunk&) = default;
};

template <class T>
struct ChunkLayout {
  using Record = IdChunk;
  using Object = T;
  static constexpr std::size_t kInlineCapacity = 0;

  static std::uint64_t get_key(const IdChunk& chunk) { return chunk.index; }

  static std::uint64_t get_offset(T id) { return static_cast<std::uint64_t>(id) - kMinId; }
  static T get_id(const IdChunk& chunk, unsigned bit) {
    const std::uint64_t id = chunk.index * IdChunk::kBitCount + bit + kMinId;
    return static_cast<T>(id);
  }

  static void append_objects(const IdChunk& chunk, std::vector<T>& ids) {
    for (unsigned i = 0; i < chunk.words.size(); ++i) {
      for (std::uint64_t word = chunk.words[i]; word != 0; word &= word - 1)
        ids.push_back(get_id(chunk, 64 * i + static_cast<unsigned>(std::countr_zero(word))));
    }
  }

 private:
  static constexpr auto kMinId = static_cast<std::uint64_t>(std::numeric_limits<T>::min());
};

/// Iterates by value over ids that are either plain records or in chunks.
template <class T>
class IdIterator {
 public:
  using iterator_category = std::forward_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = T;

  IdIterator() = default;
  /// At least one of the two is at its end.
  IdIterator(TreeIterator<T> id, TreeIterator<IdChunk> chunk) : id_(id), chunk_(chunk) {
    find_first_bit();
  }

  T operator*() const { return is_in_chunk() ? ChunkLayout<T>::get_id(*chunk_, bit_) : *id_; }

  IdIterator& operator++() {
    if (!is_in_chunk()) {
      ++id_;
    } else if (bit_ = chunk_->find_set_bit(bit_ + 1); bit_ == IdChunk::kBitCount) {
      ++chunk_;
      find_first_bit();
    }
    return *this;
  }
  IdIterator operator++(int) { return std::exchange(*this, std::next(*this)); }

  friend bool operator==(const IdIterator&, const IdIterator&) = default;

 private:
  [[nodiscard]] bool is_in_chunk() const { return chunk_ != TreeIterator<IdChunk>(); }
  void find_first_bit() { bit_ = is_in_chunk() ? chunk_->find_set_bit(0) : 0; }

  TreeIterator<T> id_;
  TreeIterator<IdChunk> chunk_;
  unsigned bit_ = 0;
};

}  // namespace splitkey::detail
