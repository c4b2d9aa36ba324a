#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "splitkey/base/text_comparator.hpp"
#include "splitkey/types/detail/count.hpp"

namespace splitkey::detail {

std::uint64_t hash_long_text(std::string_view text);

/// The hash of a `TopK`'s member. It is never 0.
template <std::integral T>
std::uint32_t hash_member(T member, TextSource /*source*/ = {}) {
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  const std::uint64_t product = static_cast<std::uint64_t>(+member) * kMultiplier;
  return static_cast<std::uint32_t>((product ^ product >> 32) * kMultiplier >> 32) | 1U << 31;
}

inline std::uint32_t hash_member(std::string_view member,
                                 TextSource source = TextSource::kExternal) {
  if (member.size() >= kAbbreviationSize) return hash_member(hash_long_text(member));
  const Uint128 bytes = source == TextSource::kLeaf ? abbreviate_text(member.data(), member.size())
                                                    : abbreviate_unpadded_text(member);
  const Uint128 product = (bytes >> 64) * 0xc2b2ae3d27d4eb4f;
  return hash_member(static_cast<std::uint64_t>(product ^ product >> 64 ^ bytes));
}

/// Scores by the hashes of their members. It holds no member, so the caller confirms a match.
class ScoreIndex {
 public:
  struct Slot {
    std::uint32_t hash;  ///< 0 if the slot is free
    std::uint32_t rank;  ///< for the caller, while it builds a leaderboard
    std::int64_t score;
  };

  /// Allows `count` scores in all.
  void reserve(std::size_t count);

  /// The first slot with this hash for which `confirm` is true, or else a free slot for the hash.
  /// There must be reserved space.
  template <class Confirm>
  [[nodiscard]] const Slot& find_slot(std::uint32_t hash, Confirm confirm) const {
    std::size_t index = get_home_index(hash);
    while (slots_[index].hash != 0 && !(slots_[index].hash == hash && confirm(slots_[index])))
      index = get_next_index(index);
    return slots_[index];
  }

  /// `slot` is a free slot that `find_slot` returned for the hash.
  void insert(const Slot& slot, std::uint32_t hash, std::int64_t score, std::size_t rank = 0) {
    const_cast<Slot&>(slot) = {hash, static_cast<std::uint32_t>(rank), score};
    ++size_.count;
  }

  /// The pair must be present.
  void erase(std::uint32_t hash, std::int64_t score);

 private:
  [[nodiscard]] std::size_t get_home_index(std::uint32_t hash) const {
    return hash & (slots_.size() - 1);
  }
  [[nodiscard]] std::size_t get_next_index(std::size_t index) const {
    return (index + 1) & (slots_.size() - 1);
  }
  void reinsert(Slot slot);

  std::vector<Slot> slots_;  // a power of two of them, of which at least half are free
  Count size_;
};

}  // namespace splitkey::detail
