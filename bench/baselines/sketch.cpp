#include "baselines/sketch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace splitkey::bench {

SPLITKEY_TARGET_CLONES void raise_registers(std::span<std::uint8_t> into,
                                            std::span<const std::uint8_t> from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], from[i]);
}

SPLITKEY_TARGET_CLONES double sum_registers(std::span<const std::uint8_t> registers) {
  std::array<float, 64> sums{};
  unsigned zeros = 0;
  for (std::size_t i = 0; i < registers.size(); i += sums.size()) {
    for (std::size_t j = 0; j < sums.size(); ++j) {
      sums[j] += std::bit_cast<float>((127U - registers[i + j]) << 23);
      zeros += registers[i + j] == 0 ? 1 : 0;
    }
  }
  return std::accumulate(sums.begin(), sums.end(), static_cast<double>(zeros));
}

}  // namespace splitkey::bench
