// The cost of a write at ten times the size, in adverse orders. A ratio near 0.1 would be
// quadratic.

#include "support/comparison.hpp"
#include "support/inputs.hpp"

namespace splitkey::bench {
namespace {

using Text = std::string;

/// Builds two states by `write(state, index, random)`, which adds one element, and merges them.
template <class T, class Write, class GetSize>
MakeComparison compare_sizes(std::size_t large_size, Write write, GetSize get_size) {
  const auto make_implementation = [=](std::size_t size) {
    const auto build_and_merge = [=](std::size_t) {
      Random random(size);
      std::array<T, 2> states;
      for (std::size_t i = 0; i < size; ++i) write(states.at(i % 2), i, random);
      states[0].merge(states[1]);
      check_result(static_cast<std::size_t>(get_size(states[0])) == size);
      return size;
    };
    return Implementation{"the same for " + format_count(size), make_body(build_and_merge),
                          static_cast<double>(size)};
  };
  return [=] {
    return Comparison{{make_implementation(large_size)}, {make_implementation(large_size / 10)}};
  };
}

Text make_unique_name(std::size_t index) {
  return std::to_string(index * 2'654'435'761 % 4'294'967'296);
}

}  // namespace

void register_scaling_benchmarks() {
  constexpr double kTargetRatio = 0.33;
  constexpr auto kGetSize = [](const auto& state) { return state.size(); };
  constexpr auto kGetValue = [](const auto& state) { return state.value(); };
  constexpr auto kAddOnNewLane = [](auto& counter, std::size_t, Random& random) {
    counter.add(make_random_lane(random), 1);
  };
  register_comparison("write to a `Set`, `Counter` or `BoundedCounter` of 400k random lanes",
                      kTargetRatio,
                      {compare_sizes<Set<std::uint64_t>>(
                           400'000,
                           [](auto& set, std::size_t i, Random& random) {
                             set.insert(make_random_lane(random), i);
                           },
                           kGetSize),
                       compare_sizes<Counter>(400'000, kAddOnNewLane, kGetValue),
                       compare_sizes<BoundedCounter>(400'000, kAddOnNewLane, kGetValue)});
  register_comparison(
      "random insert into a `Set`, `Map` or `TopK` of 1M names", kTargetRatio,
      {compare_sizes<Set<Text>>(
           1'000'000,
           [](auto& set, std::size_t i, Random&) { set.insert(Lane{i % 2}, make_unique_name(i)); },
           kGetSize),
       compare_sizes<Map<Text, Counter>>(
           1'000'000,
           [](auto& map, std::size_t i, Random&) { map[make_unique_name(i)].add(Lane{0}, 1); },
           kGetSize),
       compare_sizes<TopK<Text>>(
           1'000'000,
           [](auto& board, std::size_t i, Random& random) {
             if (i < 2) board = TopK<Text>(1'000'000);
             board.update(make_unique_name(i), static_cast<std::int64_t>(random()));
           },
           kGetSize)});
  register_comparison(
      "descending insert into a `Feed` or `GrowSet` of 4M", kTargetRatio,
      {compare_sizes<Feed<Text>>(
           4'000'000,
           [](auto& feed, std::size_t i, Random&) {
             feed.insert({-static_cast<std::int64_t>(i), i}, "comment");
           },
           kGetSize),
       compare_sizes<GrowSet<std::uint64_t>>(
           4'000'000, [](auto& set, std::size_t i, Random&) { set.insert(~(i * 1'000)); },
           kGetSize)});
}

}  // namespace splitkey::bench
