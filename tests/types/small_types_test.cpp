#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <deque>
#include <map>

#include "splitkey/types.hpp"
#include "support/property.hpp"

namespace splitkey::test {
namespace {

TEST_CASE("an idle partial does not outbid a negative value") {
  std::array<Max<std::int64_t>, 3> partials;
  partials[0].update(-5);
  partials[1].update(-2);
  CHECK(merge_all(partials).value() == -2);
  CHECK_FALSE(partials[2].value());
}

TEST_CASE("NaN is refused, and the two zeros are one") {
  Min<double> least;
  CHECK_THROWS_AS(least.update(std::nan("")), InvalidArgument);
  least.update(-0.0);
  CHECK_FALSE(std::signbit(least.value().value()));
  CHECK_THROWS_AS(Register<float>().set(1, std::nanf("")), InvalidArgument);
}

TEST_CASE("registers written at one time have the same winner both ways") {
  Register<std::string> a;
  Register<std::string> b;
  a.set(5, "ann");
  b.set(5, "bob");
  CHECK(merge_all(std::array{a, b}).value() == "bob");
  CHECK(merge_all(std::array{b, a}).value() == "bob");
  b.set(4, "zoe");
  a.set(6, "abe");
  CHECK(merge_all(std::array{b, a}).value() == "abe");
}

TEST_CASE("a leaderboard holds the top of everyone's best scores") {
  check_property([](const std::vector<std::pair<std::int8_t, std::int8_t>>& scores) {
    std::vector<TopK<int>> partials(3, TopK<int>(5));
    std::map<int, std::int64_t> best;
    std::size_t turn = 0;
    for (const auto& [member, score] : scores) {
      partials[turn++ % 3].update(member % 9, score / 16);
      std::int64_t& kept = best.try_emplace(member % 9, score / 16).first->second;
      kept = std::max<std::int64_t>(kept, score / 16);
    }
    std::vector<TopK<int>::Entry> expected;
    expected.reserve(best.size());
    for (const auto& [member, score] : best) expected.push_back({member, score});
    std::ranges::sort(expected, {},
                      [](const auto& entry) { return std::pair(-entry.score, entry.member); });
    expected.resize(std::min<std::size_t>(expected.size(), 5));
    RC_ASSERT(std::ranges::equal(merge_all(partials), expected));
  });
}

TEST_CASE("a feed entry inserted and erased at one time is gone in both orders") {
  Feed<std::string> inserted;
  Feed<std::string> erased;
  inserted.insert({5, 1}, "hello");
  erased.erase({5, 1});
  CHECK(merge_all(std::array{inserted, erased}) == erased);
  CHECK(merge_all(std::array{erased, inserted}) == erased);
}

TEST_CASE("a feed's pages give each live entry once, newest first") {
  check_property([](const std::vector<std::tuple<std::int8_t, std::uint8_t, bool>>& writes) {
    Feed<int> feed;
    std::map<FeedPosition, bool, std::greater<>> live;
    for (const auto& [time, id, inserting] : writes) {
      const FeedPosition position{time / 32, id % 16U};
      inserting ? feed.insert(position, 1) : feed.erase(position);
      live.try_emplace(position, true).first->second &= inserting;
    }
    std::erase_if(live, [](const auto& entry) { return !entry.second; });
    std::vector<FeedPosition> paged;
    for (FeedPage<int> page = feed.page(3);; page = feed.page(3, page.next)) {
      for (const auto& entry : page.entries) paged.push_back(entry.position);
      if (!page.next) break;
    }
    RC_ASSERT(
        std::ranges::equal(paged, live, {}, {}, [](const auto& entry) { return entry.first; }));
  });
}

TEST_CASE("a map merges the values of each name") {
  Map<std::string, Counter> a;
  Map<std::string, Counter> b;
  a["like"].add(Lane{0}, 2);
  b["like"].add(Lane{1}, 3);
  b["wow"].add(Lane{1}, 1);
  a.merge(b);
  CHECK(a.at("like").value() == 5);
  CHECK(a.at("wow").value() == 1);
  CHECK(a.find("sad") == nullptr);
  CHECK_THROWS_AS(a.at("sad"), InvalidArgument);
}

TEST_CASE("a queue behaves as a deque") {
  check_property([](const std::vector<int>& items) {
    Fifo<int> queue;
    std::deque<int> model;
    for (const int item : items) {
      if (item % 2 == 0) {
        queue.push(item);
        model.push_back(item);
      } else if (const auto popped = queue.pop()) {
        RC_ASSERT(*popped == model.at(0));
        model.pop_front();
      }
      RC_ASSERT(std::ranges::equal(queue, model));
    }
  });
}

TEST_CASE("a unique value is granted once until it is released") {
  Unique<std::string> names;
  CHECK(names.claim("ann"));
  CHECK_FALSE(names.claim("ann"));
  names.release("ann");
  CHECK(names.claim("ann"));
}

}  // namespace
}  // namespace splitkey::test
