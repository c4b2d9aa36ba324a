// Merges of many large states, beyond the sizes that the law kit reaches.

#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "splitkey/types.hpp"

namespace splitkey::test {
namespace {

using Text = std::string;

// Many share their first twenty bytes, so that comparisons must read past their prefixes.
Text make_name(std::uint64_t n) {
  return (n % 3 == 0 ? "" : n % 3 == 1 ? "a/very/long/common/path/" : "b") + std::to_string(n);
}

/// Deals random writes among partials, and checks that a gather and a fold give the unsplit state.
template <class T, class Write>
T check_gather(Write write) {
  const auto [count, writes] = GENERATE(table<std::size_t, std::uint64_t>(
      {{2, 40}, {2, 30'000}, {7, 300}, {40, 30'000}, {3, 100'000}}));
  std::mt19937_64 random(count);
  std::vector<T> partials(count);
  T unsplit;
  for (std::uint64_t i = 0; i < writes; ++i) {
    const std::size_t at = random() % count;
    const std::uint64_t subject = random() % writes;
    const std::uint64_t bits = random();
    write(partials[at], Lane{count - at}, subject, bits);
    write(unsplit, Lane{count - at}, subject, bits);
  }
  T folded;
  for (const T& partial : partials) folded.merge(partial);
  CHECK((merge_all(partials) == folded));
  std::vector<std::jthread> threads;
  const T parallel =
      merge_all(partials, [&](std::function<void()> job) { threads.emplace_back(std::move(job)); });
  CHECK((parallel == folded));
  CHECK((merge_all(std::array{folded, partials[1], partials[0]}) == folded));
  if constexpr (requires { folded.state(); }) {
    CHECK(std::ranges::equal(folded, unsplit));
    CHECK(merge_all(partials).size() == unsplit.size());
    CHECK(parallel.size() == unsplit.size());
  } else {
    CHECK((folded == unsplit));
  }
  return folded;
}

TEST_CASE("a gather of any number of large sets of clustered ids holds every id") {
  const std::size_t set_count = GENERATE(2U, 5U, 33U, 300U);
  std::mt19937_64 random(set_count);
  std::vector<GrowSet<std::int64_t>> sets(set_count);
  std::set<std::int64_t> expected;
  for (int i = 0; i < 150'000; ++i) {
    // Clusters within clusters, so that leading bits do not order the ids.
    const auto id =
        static_cast<std::int64_t>(random() % 4 << 62 | random() % 8 << 36 | random() % 5'000 << 10);
    sets[random() % set_count].insert(id);
    expected.insert(id);
  }
  CHECK(std::ranges::equal(merge_all(sets), expected));
}

TEST_CASE("a gather of counters keeps each lane's newest, wherever the lanes lie") {
  const std::uint64_t spread = GENERATE(1ULL, 0x9e3779b97f4a7c15ULL);
  std::map<std::uint64_t, std::pair<std::uint64_t, std::int64_t>> model;
  const Counter counter =
      check_gather<Counter>([&](Counter& c, Lane, std::uint64_t subject, std::uint64_t bits) {
        const std::pair<std::uint64_t, std::int64_t> entry(
            bits % 3, static_cast<std::int64_t>(bits % 11) - 5);
        const std::uint64_t lane = subject % 2'000 * spread;
        c.edit_partials().merge_lane(Lane{lane}, entry.first, {entry.second});
        auto& kept = model.try_emplace(lane, entry).first->second;
        kept = std::max(kept, entry);
      });
  std::int64_t total = 0;
  for (const auto& [lane, entry] : model) total += entry.second;
  CHECK(counter.value() == total);
}

TEST_CASE("a gather of maps settles each name once") {
  std::set<Text> names;
  const auto map = check_gather<Map<Text, Counter>>(
      [&](auto& m, Lane lane, std::uint64_t subject, std::uint64_t) {
        m[*names.insert(make_name(subject)).first].add(lane, 1);
      });
  CHECK(std::ranges::equal(map, names, {}, [](const auto& entry) { return entry.first; }));
}

TEST_CASE("a gather of maps orders signed names") {
  check_gather<Map<std::int64_t, Max<int>>>(
      [](auto& m, Lane, std::uint64_t subject, std::uint64_t bits) {
        m[static_cast<std::int64_t>(subject % 2 == 0 ? subject << 48 : -subject)].update(
            static_cast<int>(bits % 99));
      });
}

TEST_CASE("a gather of feeds orders equal times by id, and keeps every erase") {
  check_gather<Feed<Text>>([](auto& feed, Lane, std::uint64_t subject, std::uint64_t bits) {
    const FeedPosition position{static_cast<std::int64_t>(subject / 5) - 9, subject * 77 % 5};
    bits % 9 == 0 ? feed.erase(position) : feed.insert(position, make_name(bits % 4));
  });
}

TEST_CASE("a gather of sets of strings on lanes of their own keeps every insert") {
  check_gather<Set<Text>>([](auto& set, Lane lane, std::uint64_t subject, std::uint64_t) {
    set.insert(lane, make_name(subject));
  });
}

TEST_CASE("a gather of sets of integers on lanes of their own keeps every insert") {
  check_gather<Set<std::int64_t>>([](auto& set, Lane lane, std::uint64_t subject, std::uint64_t) {
    set.insert(lane, static_cast<std::int64_t>(subject % 2 == 0 ? subject << 48 : -subject));
  });
}

TEST_CASE("a gather of grow-only sets holds every member") {
  check_gather<GrowSet<Text>>([](auto& set, Lane, std::uint64_t subject, std::uint64_t) {
    set.insert(make_name(subject));
  });
}

TEST_CASE("a gather of sparse or dense ids holds every id") {
  const std::uint64_t stride = GENERATE(1ULL, 0x9e3779b97f4a7c15ULL);
  check_gather<GrowSet<std::uint64_t>>(
      [&](auto& set, Lane, std::uint64_t subject, std::uint64_t) { set.insert(subject * stride); });
}

TEST_CASE("a parallel gather depends on no job, and passes on the executor's error") {
  std::array<GrowSet<std::uint64_t>, 2> sets;
  for (std::uint64_t i = 0; i < 200'000; ++i) sets.at(i % 2).insert(i * 0x9e3779b97f4a7c15);
  std::vector<std::function<void()>> late_jobs;
  CHECK(merge_all(sets, [&](std::function<void()> job) {
          late_jobs.push_back(std::move(job));
        }).size() == 200'000);
  REQUIRE_FALSE(late_jobs.empty());
  for (const auto& job : late_jobs) job();
  CHECK(merge_all(sets, [](const std::function<void()>& job) { job(); }).size() == 200'000);
  CHECK_THROWS_AS(
      merge_all(sets,
                [](const std::function<void()>&) { throw std::length_error("queue is full"); }),
      std::length_error);
}

TEST_CASE("a gather of leaderboards keeps each member's best") {
  std::map<Text, std::int64_t> best;
  const auto board =
      check_gather<TopK<Text>>([&](auto& top, Lane, std::uint64_t subject, std::uint64_t bits) {
        const auto score = static_cast<std::int64_t>(bits % 500);
        top.update(make_name(subject % 400), score);
        best[make_name(subject % 400)] = std::max(best[make_name(subject % 400)], score);
      });
  std::set<TopK<Text>::Entry> ranked;
  for (const auto& [member, score] : best) ranked.insert({member, score});
  while (ranked.size() > board.capacity()) ranked.erase(std::prev(ranked.end()));
  CHECK(std::ranges::equal(board, ranked));
  for (const auto& [member, score] : best)
    CHECK(board.score(member) ==
          (ranked.contains({member, score}) ? std::optional(score) : std::nullopt));
}

}  // namespace
}  // namespace splitkey::test
