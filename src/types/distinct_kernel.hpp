#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace splitkey::detail {

/// Vector code over HyperLogLog registers, whose number is a power of two.
struct DistinctKernel {
  struct Census {
    std::size_t zeros;
    double inverse_sum;  ///< of 2^-register, zeros included; the same on every processor
  };

  /// Raises each register to the greatest in its place among `others`.
  static void raise(std::span<std::uint8_t> registers, std::span<const std::uint8_t* const> others);
  static std::uint8_t greatest(std::span<const std::uint8_t> registers);
  static Census census(std::span<const std::uint8_t> registers);
};

}  // namespace splitkey::detail
