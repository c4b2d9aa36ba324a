#include "types/distinct_kernel.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/distinct_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splitkey::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::ScalableTag<std::uint8_t>;
using Narrow = hn::CappedTag<std::uint8_t, 16>;  // for a sketch smaller than one vector
constexpr std::size_t kWidth = hn::MaxLanes(Bytes());

// Takes `kVectors` of the result through up to 16 sketches, which a prefetcher can still follow,
// before it stores them.
template <std::size_t kVectors, class D>
HWY_INLINE void raise_with(D d, std::uint8_t* registers, std::size_t size,
                           const std::uint8_t* const* others, std::size_t count) {
  const std::size_t width = hn::Lanes(d);
  for (std::size_t first = 0; first < count; first += 16) {
    for (std::size_t i = 0; i < size; i += kVectors * width) {
      hn::Vec<D> most[kVectors];
      for (std::size_t v = 0; v < kVectors; ++v) most[v] = hn::LoadU(d, registers + i + v * width);
      for (std::size_t other = first; other < std::min(first + 16, count); ++other) {
        for (std::size_t v = 0; v < kVectors; ++v) {
          most[v] = hn::Max(most[v], hn::LoadU(d, others[other] + i + v * width));
        }
      }
      for (std::size_t v = 0; v < kVectors; ++v) hn::StoreU(most[v], d, registers + i + v * width);
    }
  }
}

template <class D>
HWY_INLINE std::uint8_t greatest_lane(D d, hn::Vec<D> vector) {
  std::uint8_t lanes[kWidth] = {};
  hn::StoreU(vector, d, lanes);
  return *std::max_element(lanes, lanes + kWidth);
}

template <class D>
HWY_INLINE std::uint8_t greatest_with(D d, const std::uint8_t* registers, std::size_t size) {
  auto most = hn::Zero(d);
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    most = hn::Max(most, hn::LoadU(d, registers + i));
  }
  return greatest_lane(d, most);
}

// Sums 2^-register in integers, for a band of 8 ranks at a time, by table look-up.
template <class D>
HWY_INLINE DistinctKernel::Census census_with(D d, const std::uint8_t* registers,
                                              std::size_t size) {
  alignas(16) static constexpr std::uint8_t kWeights[16] = {128, 64, 32, 16, 8, 4, 2, 1};
#if HWY_TARGET == HWY_SCALAR
  // This target has one lane, too few to hold a table.
  const hn::ScalableTag<std::uint64_t> sums_d;
  const auto outside = hn::Set(d, 8);
  const auto weigh = [&](auto rank) {
    return hn::Set(sums_d, kWeights[hn::GetLane(hn::Min(rank, outside))]);
  };
#else
  const hn::Repartition<std::uint64_t, D> sums_d;
  const auto weights = hn::LoadDup128(d, kWeights);
  const auto outside = hn::Set(d, 8);
  const auto weigh = [&](auto ranks) HWY_ATTR {
    return hn::SumsOf8(hn::TableLookupBytes(weights, hn::Min(ranks, outside)));
  };
#endif
  DistinctKernel::Census census{0, 0};
  auto most = hn::Zero(d);
  for (int band = 0; band == 0 || band <= greatest_lane(d, most); band += 16) {
    const auto start = hn::Set(d, static_cast<std::uint8_t>(band));
    auto low = hn::Zero(sums_d);
    auto high = hn::Zero(sums_d);
    for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
      const auto ranks = hn::Sub(hn::LoadU(d, registers + i), start);
      low = hn::Add(low, weigh(ranks));
      high = hn::Add(high, weigh(hn::Sub(ranks, outside)));
      if (band != 0) continue;
      census.zeros += hn::CountTrue(d, hn::Eq(ranks, start));
      most = hn::Max(most, ranks);
    }
    const auto sum = hn::SumOfLanes(sums_d, hn::Add(hn::ShiftLeft<8>(low), high));
    census.inverse_sum += std::ldexp(static_cast<double>(hn::GetLane(sum)), -band - 15);
  }
  return census;
}

void raise_registers(std::uint8_t* registers, std::size_t size, const std::uint8_t* const* others,
                     std::size_t count) {
  if (size < 8 * kWidth) return raise_with<1>(Narrow(), registers, size, others, count);
  raise_with<8>(Bytes(), registers, size, others, count);
}

std::uint8_t greatest_register(const std::uint8_t* registers, std::size_t size) {
  if (size < kWidth) return greatest_with(Narrow(), registers, size);
  return greatest_with(Bytes(), registers, size);
}

DistinctKernel::Census count_registers(const std::uint8_t* registers, std::size_t size) {
  if (size < kWidth) return census_with(Narrow(), registers, size);
  return census_with(Bytes(), registers, size);
}

}  // namespace splitkey::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splitkey::detail {

HWY_EXPORT(raise_registers);
HWY_EXPORT(greatest_register);
HWY_EXPORT(count_registers);

void DistinctKernel::raise(std::span<std::uint8_t> registers,
                           std::span<const std::uint8_t* const> others) {
  HWY_DYNAMIC_DISPATCH(raise_registers)(registers.data(), registers.size(), others.data(),
                                        others.size());
}

std::uint8_t DistinctKernel::greatest(std::span<const std::uint8_t> registers) {
  return HWY_DYNAMIC_DISPATCH(greatest_register)(registers.data(), registers.size());
}

DistinctKernel::Census DistinctKernel::census(std::span<const std::uint8_t> registers) {
  return HWY_DYNAMIC_DISPATCH(count_registers)(registers.data(), registers.size());
}

}  // namespace splitkey::detail
#endif
