#include <catch2/catch.hpp>
#include <functional>
#include <limits>
#include <map>
#include <random>

#include "splitkey/types.hpp"
#include "splitkey/wire.hpp"
#include "support/vector_targets.hpp"

namespace splitkey::test {
namespace {

constexpr std::int64_t kMaxAmount = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kMinAmount = std::numeric_limits<std::int64_t>::min();

TEST_CASE("counters merge as a map of the newest partials does, on every vector target") {
  for_each_vector_target([] {
    std::mt19937_64 random(1);
    for (std::uint64_t lanes = 0; lanes < 140; ++lanes) {
      std::map<std::uint64_t, std::pair<std::uint64_t, std::int64_t>> model;
      std::array<Counter, 2> counters;
      for (Counter& counter : counters) {
        for (std::uint64_t lane = 0; lane < lanes; ++lane) {
          if (lanes % 3 == 0 && random() % 3 == 0) continue;
          const std::pair partial{random() % 3 << 62, static_cast<std::int64_t>(random()) >> 9};
          counter.edit_partials().merge_lane(Lane{lane << 56}, partial.first, {partial.second});
          auto& newest = model.try_emplace(lane, partial).first->second;
          newest = std::max(newest, partial);
        }
      }
      Counter expected;
      std::int64_t total = 0;
      for (const auto& [lane, partial] : model) {
        expected.edit_partials().merge_lane(Lane{lane << 56}, partial.first, {partial.second});
        total += partial.second;
      }
      REQUIRE(merge_all(counters) == expected);
      REQUIRE(merge_all(counters).value() == total);
    }
  });
}

TEST_CASE("replicas with the same lanes keep each lane's newest, on every vector target") {
  const std::uint64_t new_lane_period = GENERATE(7U, 500U, 10'000U);
  std::mt19937_64 random(new_lane_period);
  std::array<Counter, 2> counters;
  Counter expected;
  for (std::uint64_t i = 1; i <= 3'000; ++i) {
    const Lane lane{random()};
    for (std::size_t side = i % new_lane_period == 0 ? 1 : 0; side < 2; ++side) {
      const std::uint64_t stamp = random() % 3 << 62;
      const Sum sum{static_cast<std::int64_t>(random())};
      counters.at(side).edit_partials().merge_lane(lane, stamp, sum);
      expected.edit_partials().merge_lane(lane, stamp, sum);
    }
  }
  for_each_vector_target([&] {
    CHECK((merge_all(counters) == expected));
    CHECK((merge_all(std::array{counters[1], counters[0]}) == expected));
  });
}

TEST_CASE("a counter of up to four lanes keeps them in the object") {
  const auto is_inline = [](const Counter& counter) {
    const void* const lanes = &*counter.partials().get_lanes().begin();
    return std::less<const void*>()(&counter, lanes) &&
           std::less<const void*>()(lanes, &counter + 1);
  };
  Counter counter;
  for (int lane_count = 1; lane_count <= 5; ++lane_count) {
    Counter other;
    other.add(Lane::fresh(), 1);
    CHECK(is_inline(other));
    CHECK(is_inline(merge_all(std::array{counter, other})) == (lane_count <= 4));
    counter.merge(other);
    CHECK(is_inline(counter) == (lane_count <= 4));
    CHECK(is_inline(decode<Counter>(encode(counter))) == (lane_count <= 4));
  }
}

TEST_CASE("a short delta changes only its own lanes of a wide counter") {
  Counter source;
  for (std::uint64_t lane = 0; lane < 2'000; lane += 2) source.add(Lane{lane}, 1);
  Counter replica = source;
  replica.add(Lane{0}, 0);
  source.add(Lane{0}, 0);
  const std::uint64_t last_lane = GENERATE(900U, 901U);
  Counter delta;
  for (const std::uint64_t lane : {std::uint64_t{4}, std::uint64_t{40}, last_lane})
    source.add(Lane{lane}, 5, &delta);
  replica.merge(delta);
  CHECK(replica == source);
  CHECK(replica.value() == 1'015);
}

TEST_CASE("a total is exact whenever it fits, and throws when it does not") {
  Counter counter;
  for (std::uint64_t lane = 0; lane < 64; ++lane)
    counter.add(Lane{lane}, lane < 32 ? kMaxAmount : -kMaxAmount);
  CHECK(counter.value() == 0);
  counter.add(Lane{64}, kMinAmount);
  CHECK(counter.value() == kMinAmount);
  counter.add(Lane{65}, -1);
  CHECK_THROWS_AS(counter.value(), Overflow);

  Counter wraps_to_zero;
  for (std::uint64_t lane = 0; lane < 64; ++lane)
    wraps_to_zero.add(Lane{lane}, std::int64_t{1} << 58);
  CHECK_THROWS_AS(wraps_to_zero.value(), Overflow);
}

TEST_CASE("an add that would overflow its lane changes nothing") {
  Counter counter;
  counter.add(Lane{0}, kMaxAmount);
  const Counter before = counter;
  CHECK_THROWS_AS(counter.add(Lane{0}, 1), Overflow);
  CHECK(counter == before);
}

TEST_CASE("a writer that lost its state counts on in a fresh lane") {
  Counter before;
  before.add(Lane::fresh(), 1);
  Counter restarted;
  restarted.add(Lane::fresh(), 1);
  restarted.merge(before);
  CHECK(restarted.value() == 2);
}

TEST_CASE("stock is taken whole or not at all, and says when another lane has it") {
  BoundedCounter stock;
  stock.add(Lane{0}, 5);
  CHECK(stock.try_take(Lane{0}, 6).result == Take::sold_out);
  CHECK(stock.try_take(Lane{1}, 5).result == Take::elsewhere);
  CHECK_FALSE(stock.give(Lane{0}, Lane{1}, 6));
  CHECK(stock.give(Lane{0}, Lane{1}, 5));
  CHECK(stock.try_take(Lane{1}, 5));
  CHECK(stock.value() == 0);
  CHECK_THROWS_AS(stock.add(Lane{0}, -1), InvalidArgument);
  CHECK_THROWS_AS(stock.try_take(Lane{0}, -1), InvalidArgument);
}

TEST_CASE("a missing delta does not make stock that is left look sold out") {
  BoundedCounter others;
  BoundedCounter taking;
  others.add(Lane{0}, 5);
  REQUIRE(others.give(Lane{0}, Lane{1}, 5));
  REQUIRE(others.try_take(Lane{1}, 5, &taking));
  BoundedCounter mine;
  mine.add(Lane{2}, 3);
  mine.merge(taking);
  CHECK(mine.try_take(Lane{3}, 3).result == Take::elsewhere);
}

TEST_CASE("stale replicas never oversell") {
  std::mt19937_64 random(2);
  std::array<BoundedCounter, 4> replicas;
  replicas[0].add(Lane{0}, 300);
  int sold = 0;
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t at = random() % 4;
    const std::size_t other = random() % 4;
    if (step % 3 == 0) replicas.at(at).merge(replicas.at(other));
    if (step % 3 == 1) static_cast<void>(replicas.at(at).give(Lane{at}, Lane{other}, 3));
    if (step % 3 == 2 && replicas.at(at).try_take(Lane{at}, 1)) ++sold;
    REQUIRE(merge_all(replicas).value() == 300 - sold);
  }
  CHECK(sold == 300);
}

}  // namespace
}  // namespace splitkey::test
