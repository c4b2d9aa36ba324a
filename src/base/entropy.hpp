#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace splitkey::detail {

/// 63 random bits from the operating system, below a bit that is set. A seeded generator would be
/// copied by fork(), and both processes would draw the same id.
inline std::uint64_t draw_random_id() {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot draw a random id");
  return bits | std::uint64_t{1} << 63;
}

}  // namespace splitkey::detail
