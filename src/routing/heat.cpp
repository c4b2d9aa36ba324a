#include "routing/heat.hpp"

#include <cmath>

namespace splitkey::detail {

Sizing next_sizing(Sizing now, const Demand& demand, std::chrono::microseconds elapsed,
                   const SizingLimits& limits) {
  constexpr double kHeadroom = 8;
  constexpr double kHysteresis = 4;
  constexpr double kReadsAWrite = 4;  // that cost a node as much
  const auto at_least_floor = [&](double count) {
    return std::max(limits.floor,
                    static_cast<std::size_t>(std::min(count, static_cast<double>(limits.nodes))));
  };
  const auto present = static_cast<double>(now.sub_keys);
  const double ample = std::ceil(kHeadroom * demand.writes / limits.hot);
  if (demand.writes > limits.hot * present) {
    const double affordable =
        demand.gathers > 0 ? kReadsAWrite * demand.writes / demand.gathers : ample;
    return {std::max(now.sub_keys, at_least_floor(std::min(ample, affordable)))};
  }
  const bool cold = demand.writes < limits.hot / kHysteresis;
  const std::size_t fewer = at_least_floor(cold ? 1 : ample);
  if (fewer >= now.sub_keys || (!cold && ample * kHysteresis > present)) return {now.sub_keys};
  if (now.calm + elapsed < limits.calm_needed) return {now.sub_keys, now.calm + elapsed};
  return {fewer};
}

}  // namespace splitkey::detail
