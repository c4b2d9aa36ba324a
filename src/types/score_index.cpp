#include "splitkey/types/detail/score_index.hpp"

#include <xxhash.h>

#include <bit>
#include <utility>

namespace splitkey::detail {

std::uint64_t hash_long_text(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

void ScoreIndex::reserve(std::size_t count) {
  if (2 * count <= slots_.size()) return;
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * count)))) {
    if (slot.hash != 0) reinsert(slot);
  }
}

void ScoreIndex::reinsert(Slot slot) {
  std::size_t index = get_home_index(slot.hash);
  while (slots_[index].hash != 0) index = get_next_index(index);
  slots_[index] = slot;
}

void ScoreIndex::erase(std::uint32_t hash, std::int64_t score) {
  const Slot& slot = find_slot(hash, [&](const Slot& other) { return other.score == score; });
  auto index = static_cast<std::size_t>(&slot - slots_.data());
  slots_[index] = {};
  --size_.count;
  // The probes for the following slots may have passed this one.
  while (slots_[index = get_next_index(index)].hash != 0)
    reinsert(std::exchange(slots_[index], {}));
}

}  // namespace splitkey::detail
