#include "routing/heat.hpp"

#include <catch2/catch.hpp>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <vector>

namespace splitkey::detail {
namespace {

using std::chrono::seconds;
using Changes = std::map<int, std::size_t>;

/// The seconds at which the rule changes N, over 300 seconds of a trace.
Changes changes_over(const std::function<Demand(int)>& trace, std::size_t nodes = 8,
                     std::size_t floor = 1) {
  Changes changes;
  Sizing sizing{floor};
  for (int second = 0; second < 300; ++second) {
    const Sizing next =
        next_sizing(sizing, trace(second), seconds{1}, {1'000, floor, nodes, seconds{20}});
    if (std::exchange(sizing, next).sub_keys != next.sub_keys) changes[second] = next.sub_keys;
  }
  return changes;
}

Demand spike(int second) { return {second >= 10 && second < 50 ? 9'000.0 : 10.0}; }

TEST_CASE("a spike spreads at once, to no more than the nodes, and goes back to the floor") {
  CHECK(changes_over(spike) == Changes{{10, 8}, {69, 1}});
  CHECK(changes_over(spike, 100) == Changes{{10, 72}, {69, 1}});
  CHECK(changes_over(spike, 8, 3) == Changes{{10, 8}, {69, 3}});
  CHECK(changes_over(spike, 8, 16).empty());
  CHECK(changes_over(spike, 1).empty());
}

TEST_CASE("a slow ramp up and down takes a few steps each way") {
  const Changes changes = changes_over(
      [](int second) { return Demand{std::max(0, 12'000 - 100 * std::abs(second - 120)) * 1.0}; },
      100);
  CHECK(changes == Changes{{11, 9}, {91, 73}, {237, 3}, {257, 1}});
}

TEST_CASE("a rate that hovers at a threshold does not flap") {
  std::mt19937 random(1);
  const auto around = [&](double rate) {
    return Demand{rate * std::uniform_real_distribution(0.7, 1.3)(random)};
  };
  CHECK(changes_over([&](int) { return around(1'000); }).size() == 1);
  CHECK(changes_over([&](int second) { return around(second == 0 ? 5'000 : 250); }).size() <= 2);
  CHECK(changes_over([&](int second) { return around(second % 15 == 0 ? 5'000 : 0); }).size() == 1);
}

TEST_CASE("reads that would pay for the fan-out hold a key back") {
  CHECK(changes_over([](int) { return Demand{3'000, 3'000}; }) == Changes{{0, 4}});
  CHECK(changes_over([](int) { return Demand{3'000, 30'000}; }).empty());
}

TEST_CASE("heat that moves between keys is followed, among many cold ones") {
  const auto sketch = std::make_unique<HeatSketch>();
  std::mt19937_64 random(2);
  std::array<std::uint64_t, 2> versions{};
  std::array<std::vector<double>, 2> rates{std::vector<double>(300), std::vector<double>(300)};
  for (std::uint64_t ms = 0; ms < 120'000; ++ms) {
    const std::size_t hot = ms / 60'000;
    versions.at(hot) += 5;
    for (int i = 0; i < 20; ++i) REQUIRE(sketch->observe(random(), ms, ms * 1'000) == 0);
    // Both keys contend for one slot, and this client meets the hot one ten times a second.
    if (ms % 100 != 0) continue;
    double& rate = rates.at(hot)[ms / 1'000];
    rate = std::max(rate, sketch->observe(7 + (hot << 40), versions.at(hot), ms * 1'000));
  }
  const auto trace = [&](std::size_t key) {
    return [&, key](int second) { return Demand{rates.at(key)[static_cast<std::size_t>(second)]}; };
  };
  const Changes first = changes_over(trace(0));
  const Changes second = changes_over(trace(1));
  REQUIRE(second.size() == 2);
  CHECK(first.begin()->first <= 1);
  CHECK(first.at(79) == 1);
  CHECK(second.begin()->first < 80);
  CHECK(second.begin()->second == 8);
}

TEST_CASE("a key that arrives rarely with a weight of 1,000 is the heaviest") {
  const auto sketch = std::make_unique<HeatSketch>();
  std::mt19937_64 random(3);
  std::vector<std::uint64_t> versions(20'000);
  std::pair<double, std::uint64_t> heaviest;
  for (std::uint64_t step = 1; step < 1'000'000; ++step) {
    const std::uint64_t key = step % 20'000 == 0 ? 0 : 1 + random() % 19'999;
    versions[key] += key == 0 ? 1'000 : 1;
    heaviest = std::max(
        heaviest, {sketch->observe(key * 0x9e3779b97f4a7c15 + 1, versions[key], step * 20), key});
  }
  CHECK(heaviest.second == 0);
  CHECK(heaviest.first == Approx(2'500));
}

}  // namespace
}  // namespace splitkey::detail
