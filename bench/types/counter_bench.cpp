// Merges of counters.

#include <fmt/format.h>

#include "support/merge_comparison.hpp"

namespace splitkey::bench {
namespace {

/// A counter for each array of lanes. Each has heard of the first 1 to 8 writes on each of its
/// lanes.
std::vector<Recorder<Counter>> record_counters(Random& random, const Arrays<Lane>& arrays) {
  std::vector<Recorder<Counter>> counters(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (const Lane lane : arrays[i]) {
      for (std::uint64_t count = 1 + random() % 8; count > 0; --count)
        counters[i].state.add(lane, static_cast<std::int64_t>(lane.id % 1'000),
                              counters[i].get_delta());
    }
  }
  return counters;
}

auto make_overlapping_counters(std::size_t lane_count) {
  return [=](Random& random) {
    return record_counters(random,
                           make_overlapping_arrays(random, 2, lane_count, make_random_lane));
  };
}

std::vector<Recorder<Counter>> make_tiny_counters(Random& random) {
  return record_counters(random, make_tiny_arrays(random, make_random_lane));
}

/// A merge for equal lanes, with no branch on the stamps.
BaselineCounter merge_equal_lanes(const std::vector<BaselineCounter>& pair) {
  BaselineCounter result = pair[0];
  for (std::size_t i = 0; i < result.size(); ++i) {
    const BaselineLane& other = pair[1][i];
    if (result[i].lane != other.lane) throw InvalidArgument("the lanes differ");
    result[i].amount ^= (result[i].amount ^ other.amount) &
                        -static_cast<std::int64_t>(other.stamp > result[i].stamp);
    result[i].stamp = std::max(result[i].stamp, other.stamp);
  }
  return result;
}

Comparison compare_equal_lanes() {
  const auto make_counters = [](Random& random) {
    std::vector<Lane> lanes(1'024);
    for (Lane& lane : lanes) lane = make_random_lane(random);
    return record_counters(random, {lanes, lanes});
  };
  return MergeComparison<Counter>(2'048, make_counters)
      .add_merges()
      .add_plain_baseline()
      .add_baseline("branchless loop over equal lanes", merge_equal_lanes)
      .finish();
}

/// The partials of a split key.
MakeComparison compare_gather(std::size_t counter_count) {
  return compare_merges<Counter>(counter_count, [=](Random& random) {
    Arrays<Lane> arrays;
    for (std::uint64_t lane = 0; lane < counter_count; ++lane) arrays.push_back({Lane{lane}});
    return record_counters(random, arrays);
  });
}

}  // namespace

void register_counter_benchmarks() {
  const auto make_single_lanes = [](Random& random) {
    return record_counters(random, {{make_random_lane(random)}, {make_random_lane(random)}});
  };
  register_comparison("2 counters of 1 lane", 2, compare_merges<Counter>(2, make_single_lanes));
  register_comparison("2 counters of 1 to 4 lanes", 2,
                      compare_merges<Counter>(5, make_tiny_counters));
  for (const std::size_t lane_count : {10U, 128U, 1'024U}) {
    register_comparison(
        fmt::format("2 counters of {} lanes, half of them common", lane_count), 2,
        compare_merges<Counter>(2 * lane_count, make_overlapping_counters(lane_count)));
  }
  register_comparison("2 counters of the same 1024 lanes", 2, compare_equal_lanes);
  register_comparison("16 or 1024 counters, each on its own lane", 2,
                      {compare_gather(16), compare_gather(1'024)});
  register_comparison("`merge_encoded`: counter of 1 to 4, or of 1024 lanes", 2,
                      {compare_encoded_merges<Counter>(5, make_tiny_counters),
                       compare_encoded_merges<Counter>(2'048, make_overlapping_counters(1'024))});
}

}  // namespace splitkey::bench
