#pragma once

// A dense HyperLogLog as an expert would write it, in loops that the compiler vectorizes.

#include <cstdint>
#include <span>

// Compiles a function for the widest vectors that the CPU has.
#if defined(__x86_64__)
#define SPLITKEY_TARGET_CLONES \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SPLITKEY_TARGET_CLONES
#endif

namespace splitkey::bench {

void raise_registers(std::span<std::uint8_t> into, std::span<const std::uint8_t> from);

/// The sums that an estimate needs.
double sum_registers(std::span<const std::uint8_t> registers);

}  // namespace splitkey::bench
