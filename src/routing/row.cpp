#include "routing/row.hpp"

#include <xxhash.h>

#include <algorithm>

namespace splitkey::detail {

Position position_of(std::uint64_t hash) {
  std::uint32_t bits = __builtin_bswap32(static_cast<std::uint32_t>(hash));
  bits = (bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU);
  bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
  return (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
}

std::uint64_t hash_of(std::string_view member) { return XXH3_64bits(member.data(), member.size()); }

std::size_t owner_of(std::span<const Row> rows, Position position) {
  const auto after = std::ranges::upper_bound(rows.subspan(1), position, {}, &Row::start);
  return static_cast<std::size_t>(after - rows.begin()) - 1;
}

}  // namespace splitkey::detail
