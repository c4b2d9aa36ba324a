#include <algorithm>
#include <catch2/catch.hpp>
#include <limits>
#include <map>
#include <random>
#include <set>

#include "support/samples.hpp"
#include "support/vector_targets.hpp"

namespace splitkey::test {
namespace {

/// An observed-remove set with a tombstone for every erase.
template <class T>
struct Model {
  std::set<std::pair<T, int>> inserted;
  std::set<int> erased;

  void erase(const T& member) {
    for (auto at = inserted.lower_bound({member, 0}); at != inserted.end() && at->first == member;
         ++at) {
      erased.insert(at->second);
    }
  }

  void merge(const Model& other) {
    inserted.insert(other.inserted.begin(), other.inserted.end());
    erased.insert(other.erased.begin(), other.erased.end());
  }

  [[nodiscard]] std::set<T> members() const {
    std::set<T> live;
    for (const auto& [member, tag] : inserted) {
      if (!erased.contains(tag)) live.insert(member);
    }
    return live;
  }
};

TEMPLATE_TEST_CASE("sets merge as a model with tombstones does, on every vector target", "",
                   std::uint64_t, std::int32_t, std::string) {
  for_each_vector_target([] {
    std::mt19937_64 random(4);
    for (const auto& [count, range] : {std::pair{3U, 40U}, {3U, 4'000U}, {11U, 300U}}) {
      std::vector<Set<TestType>> sets(count);
      std::vector<Model<TestType>> models(count);
      for (int tag = 0; tag < 9'000; ++tag) {
        const std::size_t at = random() % count;
        const auto member = value_of<TestType>(random() % range);
        models[at].erase(member);
        if (random() % 3 == 0) {
          sets[at].erase(member);
        } else {
          sets[at].insert(Lane{at * 7 % 11}, member);
          models[at].inserted.emplace(member, tag);
        }
        if (random() % 150 != 0) continue;
        const std::size_t from = random() % count;
        tag % 2 == 0 ? sets[at].merge(sets[from]) : merge_encoded(sets[at], encode(sets[from]));
        models[at].merge(models[from]);
        const std::set<TestType> expected = models[at].members();
        REQUIRE(std::ranges::equal(sets[at], expected));
        REQUIRE(sets[at].size() == expected.size());
        REQUIRE(sets[at].contains(member) == expected.contains(member));
      }
    }
  });
}

TEMPLATE_TEST_CASE("a gather orders entries by member and then by lane", "", std::uint64_t,
                   std::int64_t, std::string) {
  const auto [count, size] = GENERATE(
      table<std::uint64_t, std::uint64_t>({{2, 3}, {2, 9'000}, {5, 17}, {7, 2'500}, {70, 40}}));
  const std::uint64_t lanes_each = GENERATE(1U, 3U);
  std::mt19937_64 random(count);
  std::vector<Set<TestType>> sets(count + 1);
  std::map<std::pair<TestType, std::uint64_t>, std::uint64_t> lane_of;
  for (std::uint64_t at = 0; at < count; ++at) {
    for (std::uint64_t i = 0; i < size; ++i) {
      auto member = value_of<TestType>(random() % (2 * size));
      if constexpr (std::is_integral_v<TestType>) {
        if (i == 0) member = std::numeric_limits<TestType>::max();
        if (i == 1) member = std::numeric_limits<TestType>::min();
      }
      const std::uint64_t lane = (at * 11 + 1) % count + random() % lanes_each * count;
      sets[at].insert(Lane{lane}, member);
      lane_of[{member, at}] = lane;
    }
  }
  std::set<std::pair<TestType, std::uint64_t>> expected;
  std::set<TestType> members;
  for (const auto& [held, lane] : lane_of) {
    expected.emplace(held.first, lane);
    members.insert(held.first);
  }
  const Set<TestType> all = merge_all(sets);
  const auto parts = all.state().export_parts();
  const auto get_member_and_lane = [&](const auto& entry) {
    return std::pair(TestType(entry.member), parts.lanes[entry.dot >> detail::kSequenceBits].id);
  };
  CHECK(std::ranges::equal(parts.entries, expected, {}, get_member_and_lane));
  CHECK(all.size() == members.size());
  // A wrong count in a dot would read as an erase.
  for (const Set<TestType>& set : sets) CHECK((merge_all(std::array{all, set}) == all));
}

TEST_CASE("a member that each side inserted and erased stays erased, in every order") {
  Set<std::string> a;
  Set<std::string> b;
  a.insert(Lane{0}, "x");
  b.insert(Lane{1}, "x");
  const Set<std::string> c = a;
  a.erase("x");
  a.merge(b);
  b.erase("x");
  const std::array sets{a, b, c};
  std::array<std::size_t, 3> order{0, 1, 2};
  do {
    CHECK(merge_all(std::array{sets.at(order[0]), sets.at(order[1]), sets.at(order[2])}).empty());
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("an insert wins over an erase that had not seen it") {
  Set<int> a;
  a.insert(Lane{0}, 7);
  Set<int> b = a;
  b.insert(Lane{1}, 7);
  a.erase(7);
  a.merge(b);
  CHECK(a.contains(7));
}

TEST_CASE("after a million inserts and erases a set's bytes follow its live members") {
  Set<std::uint64_t> set;
  Set<std::uint64_t> replica;
  for (std::uint64_t i = 0; i < 1'000'000; ++i) {
    Set<std::uint64_t> delta;
    set.insert(Lane{i % 4}, i * 0x9e3779b97f4a7c15, &delta);
    if (i >= 1'000) set.erase((i - 1'000) * 0x9e3779b97f4a7c15, &delta);
    replica.merge(delta);
  }
  CHECK(replica == set);
  CHECK(replica.size() == 1'000);
  CHECK(encode(replica).size() < 17'000);
}

TEST_CASE("entries that are out of order or unseen are refused") {
  using Entry = detail::SetEntry<std::int64_t>;
  for (const std::uint64_t lane_count : {1U, 3U, 20U}) {
    Set<std::int64_t> set;
    for (std::uint64_t i = 0; i < 40; ++i)
      set.insert(Lane{i % lane_count}, static_cast<std::int64_t>(i) - 20);
    const auto parts = set.state().export_parts();
    for (std::size_t index = 0; index < parts.entries.size(); ++index) {
      const Entry entry = parts.entries[index];
      for (const Entry invalid :
           {parts.entries[(index + 1) % 40], Entry{entry.member, entry.dot + 40},
            Entry{entry.member, entry.dot & ~detail::kSequenceMask},
            Entry{entry.member, entry.dot + (lane_count << detail::kSequenceBits)}}) {
        std::vector<Entry> entries = parts.entries;
        entries[index] = invalid;
        Set<std::int64_t> target;
        REQUIRE_THROWS_AS(target.state().merge_parts({parts.lanes, parts.ranges, entries}),
                          InvalidArgument);
        REQUIRE(encode(target) == encode(Set<std::int64_t>()));
      }
    }
  }
}

TEST_CASE("a large message with an invalid entry anywhere changes nothing") {
  Set<std::uint64_t> source;
  Set<std::uint64_t> target;
  for (std::uint64_t i = 0; i < 3'000; ++i) (i % 2 == 0 ? source : target).insert(Lane{i % 2}, i);
  const auto bytes = encode(target);
  const auto parts = source.state().export_parts();
  auto entries = parts.entries;
  entries.at(GENERATE(0U, 1'023U, 1'024U, 1'498U)).member += 3;
  CHECK_THROWS_AS(target.state().merge_parts({parts.lanes, parts.ranges, entries}),
                  InvalidArgument);
  CHECK((encode(target) == bytes));
}

TEMPLATE_TEST_CASE("large replicas merge as their deltas do, on every vector target", "",
                   std::uint64_t, std::int64_t, std::string) {
  const std::uint64_t change_count = GENERATE(0U, 10U, 300U, 9'000U);
  std::mt19937_64 random(change_count);
  Set<TestType> expected;
  for (std::uint64_t i = 0; i < 8'000; ++i)
    expected.insert(Lane{i % 3 * 0x9e3779b97f4a7c15}, value_of<TestType>(2 * i));
  std::array replicas{expected, decode<Set<TestType>>(encode(expected))};
  for (std::uint64_t i = 0; i < change_count; ++i) {
    Set<TestType> delta;
    const auto member = value_of<TestType>(random() % 16'000);
    i % 3 == 0 ? static_cast<void>(replicas.at(i % 2).erase(member, &delta))
               : replicas.at(i % 2).insert(Lane{~(i % 4)}, member, &delta);
    expected.merge(delta);
  }
  for_each_vector_target([&] {
    Set<TestType> from_bytes = replicas[0];
    merge_encoded(from_bytes, encode(replicas[1]));
    for (const Set<TestType>& merged :
         {merge_all(replicas), merge_all(std::array{replicas[1], replicas[0]}), from_bytes}) {
      CHECK((merged == expected));
      CHECK(merged.size() == static_cast<std::size_t>(std::ranges::distance(expected)));
    }
  });
}

TEST_CASE("replicas converge although two writers used one lane") {
  Set<int> large;
  for (int member = 0; member < 200; ++member) large.insert(Lane{0}, member);
  Set<int> small;
  small.insert(Lane{0}, 9'999);
  const Set<int> expected = merge_all(std::array{small, large});
  large.merge(small);
  CHECK(large == expected);
}

TEST_CASE("replicas converge although two lanes have the same hash") {
  const Lane first{0x8000'0000'1234'5678};
  const Lane second{detail::CausalContext().find_slot(first) >> detail::kSequenceBits};
  const int size = GENERATE(3, 3'000);
  Set<int> a;
  Set<int> b;
  for (int i = 0; i < size; ++i) {
    a.insert(first, 2 * i);
    b.insert(second, 3 * i);
  }
  a.merge(b);
  b.merge(a);
  REQUIRE_FALSE(a.state().get_entries() == b.state().get_entries());
  CHECK(a == b);
  CHECK(encode(a) == encode(b));
  for (int i = 0; i < 50; ++i) {
    Set<int> delta;
    i % 2 == 0 ? a.insert(first, -i, &delta) : static_cast<void>(a.erase(3 * i, &delta));
    CHECK((a == b) == delta.state().export_parts().ranges.empty());
    i % 3 == 0 ? merge_encoded(b, encode(delta)) : b.merge(delta);
    REQUIRE(a == b);
    REQUIRE(std::ranges::equal(a, b));
  }
}

TEST_CASE("sets that were written on 40,000 random lanes merge") {
  std::mt19937_64 random(6);
  std::array<Set<std::uint64_t>, 2> sets;
  for (std::uint64_t i = 0; i < 40'000; ++i) sets.at(i % 2).insert(Lane{random()}, i);
  Set<std::uint64_t> all = merge_all(sets);
  CHECK(all.size() == 40'000);
  CHECK(decode<Set<std::uint64_t>>(encode(all)) == all);
  for (std::uint64_t i = 0; i < 40'000; i += 4) all.erase(i + 1);
  sets[1].merge(all);
  CHECK(sets[1] == all);
  CHECK(sets[1].size() == 30'000);
}

}  // namespace
}  // namespace splitkey::test
