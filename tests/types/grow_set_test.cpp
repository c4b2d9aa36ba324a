#include <algorithm>
#include <catch2/catch.hpp>
#include <limits>
#include <random>
#include <ranges>
#include <set>

#include "splitkey/types.hpp"
#include "support/vector_targets.hpp"

namespace splitkey::test {
namespace {

// Shapes: sparse, dense, clustered at both ends of the range, and one range for each set.
template <class T>
T make_member(std::mt19937_64& random, int shape, std::size_t size, std::size_t set) {
  if constexpr (std::is_same_v<T, std::string>) {
    const std::string number = std::to_string(make_member<std::uint32_t>(random, shape, size, set));
    if (shape == 1) return number + std::string(random() % 3, '\0');
    return shape == 2 ? "ab"[random() % 2] + std::string(30, '\xfe') + number : "user:" + number;
  } else {
    const std::uint64_t near = random() % (2 * size + 1);
    if (shape == 1) return static_cast<T>(near - size);
    if (shape == 2) {
      return static_cast<T>(static_cast<std::uint64_t>(std::numeric_limits<T>::max()) + near -
                            size);
    }
    return static_cast<T>(shape == 0 ? random() : near + set * 2 * size);
  }
}

TEMPLATE_TEST_CASE("unions equal those of std::set, on every vector target", "", std::uint64_t,
                   std::int64_t, std::uint32_t, std::int32_t, long long, std::int16_t,
                   std::string) {
  for_each_vector_target([] {
    std::mt19937_64 random(3);
    for (int round = 0; round < 240; ++round) {
      const std::size_t size = round % 60 < 4 ? 12'000 : random() % 150;
      std::vector<GrowSet<TestType>> sets(2 +
                                          (round % 3 == 0 ? random() % (size > 150 ? 4 : 40) : 0));
      std::set<TestType> model;
      for (std::size_t i = 0; i < sets.size(); ++i) {
        std::vector<TestType> members(random() % (size + 1));
        for (TestType& one : members) one = make_member<TestType>(random, round % 4, size, i);
        model.insert(members.begin(), members.end());
        if (random() % 2 == 0) sets[i] = GrowSet<TestType>(members);
        for (const TestType& one : members) sets[i].insert(one);
      }
      const GrowSet<TestType> all = merge_all(sets);
      REQUIRE(std::ranges::equal(all, model));
      REQUIRE(all.size() == model.size());
      GrowSet<TestType> folded;
      for (const auto& set : sets) folded.merge(set);
      REQUIRE(folded == all);
    }
  });
}

TEST_CASE("an array that is out of order anywhere is refused") {
  for (std::size_t index = 1; index < 70; ++index) {
    std::vector<std::uint64_t> members(70);
    for (std::size_t i = 0; i < members.size(); ++i) members[i] = i << 57;
    GrowSet<std::uint64_t> set;
    set.merge_ascending(members);
    members[index] = members[index - 1];
    CHECK_THROWS_AS(set.merge_ascending(members), InvalidArgument);
    CHECK(set.size() == 70);
  }
}

TEST_CASE("a set is built from any range") {
  CHECK(GrowSet<int>(std::views::iota(0, 3)) == GrowSet<int>{2, 1, 0, 1});
  CHECK(GrowSet<std::string>(std::set<std::string_view>{"b", "a"}) ==
        GrowSet<std::string>{"a", "b"});
}

TEMPLATE_TEST_CASE("a set keeps its ids while it changes between sparse and dense", "",
                   std::int32_t, std::uint64_t) {
  std::mt19937_64 random(5);
  const TestType base =
      GENERATE(std::numeric_limits<TestType>::min(), std::numeric_limits<TestType>::max() - 99'999);
  const bool is_merged = GENERATE(false, true);
  GrowSet<TestType> set;
  std::set<TestType> model;
  for (const auto& [count, is_dense] :
       {std::pair{600, true}, {300, false}, {40'000, true}, {12'000, false}, {5, true}}) {
    const GrowSet<TestType> before = set;
    const std::set<TestType> model_before = model;
    GrowSet<TestType> added;
    for (int i = 0; i < count; ++i) {
      const auto id = static_cast<TestType>(
          is_dense ? base + static_cast<TestType>(99'999 - random() % (2 * count)) : random());
      const bool is_new = model.insert(id).second;
      added.insert(id);
      if (!is_merged) REQUIRE(set.insert(id) == is_new);
    }
    set.merge(added);
    REQUIRE(set.size() == model.size());
    REQUIRE(std::ranges::equal(set.views(), model));
    REQUIRE(std::ranges::equal(set | std::views::reverse, model | std::views::reverse));
    REQUIRE(set == GrowSet<TestType>(model));
    REQUIRE(std::ranges::equal(before, model_before));
    for (const TestType id : added) REQUIRE(set.contains(id ^ 1) == model.contains(id ^ 1));
  }
}

TEST_CASE("the small union of many equal sets of consecutive ids merges like any small set") {
  const std::vector sets(100, GrowSet<int>(std::vector{1, 2, 3}));
  GrowSet<int> all = merge_all(sets);
  all.merge(GrowSet<int>(std::vector{3, 4}));
  CHECK(std::ranges::equal(all, std::vector{1, 2, 3, 4}));
  CHECK(all.size() == 4);
}

TEST_CASE("iteration shows an id that was added to a dense set since the last iteration") {
  GrowSet<int> set;
  for (int id = 0; id < 2'000; id += 2) set.insert(id);
  CHECK(std::distance(set.begin(), set.end()) == 1'000);
  set.insert(1);
  CHECK(*std::next(set.begin()) == 1);
  set.merge(GrowSet<int>(std::vector{3}));
  CHECK(std::ranges::equal(set, set.views()));
  CHECK(set.size() == 1'002);
}

TEST_CASE("many sets merge whether they overlap fully, in part or not at all") {
  const auto [stride, offset] = GENERATE(table<std::uint64_t, std::uint64_t>(
      {{1'000, 0}, {1'000, 1}, {1'000, 250'000}, {1'000, 900'000}, {1, 100}}));
  std::vector<GrowSet<std::uint64_t>> sets(300);
  std::set<std::uint64_t> model;
  for (std::uint64_t i = 0; i < sets.size(); ++i) {
    // The ids cluster at distant points, as those of a clock or of several sequences do.
    for (std::uint64_t j = 0; j < 700; ++j)
      sets[i].insert(*model.insert(((j / 400) << 60) + j * stride + i * 7 % 300 * offset).first);
  }
  CHECK(std::ranges::equal(merge_all(sets).views(), model));
}

TEST_CASE("strings that iteration returned stay valid until the set changes") {
  GrowSet<std::string> set;
  for (int i = 0; i < 1'000; ++i) set.insert(std::to_string(i));
  const std::vector<std::string_view> views(set.begin(), set.end());
  const std::string& first = *set.begin();
  GrowSet<std::string> copy = set;
  copy.insert("0a");
  std::size_t index = 0;
  for (const std::string& member : set) REQUIRE(member == views.at(index++));
  CHECK(first == "0");
  CHECK(std::ranges::equal(set.views(), views));
  CHECK(*std::next(copy.begin()) == "0a");
}

TEST_CASE("a member may be a view into the set that it is inserted into") {
  GrowSet<std::string> set{std::string(500, 'x')};
  while (!set.views().begin()->empty()) REQUIRE(set.insert(set.views().begin()->substr(1)));
  CHECK(set.size() == 501);
}

}  // namespace
}  // namespace splitkey::test
