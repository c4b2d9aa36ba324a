#include <catch2/catch.hpp>

#include "support/test_store.hpp"

namespace splitkey::test {
namespace {

TEST_CASE_METHOD(TestStore, "a Distinct key keeps its precision when a write names none") {
  const int precision = GENERATE(10, 18);
  const auto visitors = client().key<Distinct>("visitors", Router::round_robin());
  visitors.insert(0, precision);
  visitors.split(GENERATE(1U, 4U));
  for (int i = 1; i < 5; ++i) visitors.insert(i);
  visitors.split(8);
  for (int i = 5; i < 13; ++i) visitors.update([i](Distinct& sketch, Lane) { sketch.insert(i); });
  CHECK(visitors.read().precision() == precision);
  CHECK(visitors.read().estimate() == 13);
  visitors.insert(0, 8);
  CHECK(visitors.read().precision() == 8);
}

TEST_CASE_METHOD(TestStore, "a TopK key keeps its capacity when a write names none") {
  const Client mine = client();
  const auto board = mine.key<TopK<int>>("board");
  board.split(GENERATE(1U, 4U));
  board.routed(Router::by_hash(3)).update_async(0, 0, 150);
  for (int i = 1; i < 200; ++i) board.routed(Router::by_hash(i)).update_async(i, i);
  mine.flush();
  CHECK(board.read().capacity() == 150);
  CHECK(board.read().size() == 150);
}

TEST_CASE_METHOD(TestStore, "a key whose writes name no parameter has the default") {
  const auto visitors = client().key<Distinct>("visitors", Router::round_robin());
  visitors.split(3);
  for (int i = 0; i < 3; ++i) visitors.insert(i);
  CHECK(visitors.read().precision() == Distinct::kDefaultPrecision);
  CHECK_THROWS_AS(visitors.insert(1, 19), InvalidArgument);
}

TEST_CASE_METHOD(TestStore, "the parts of a tuple or map keep their parameters") {
  using Stats = std::tuple<TopK<int>, Map<std::string, Distinct>>;
  const auto stats = client().key<Stats>("stats", Router::round_robin());
  stats.split(3);
  const auto write_to_each_sub_key = [&](const char* page) {
    for (int i = 0; i < 3; ++i) {
      stats.update([=](Stats& partial, Lane) {
        std::get<0>(partial).update(i, i);
        std::get<1>(partial)[page].insert(i);
      });
    }
  };
  stats.update([](Stats& partial, Lane) { std::get<0>(partial).merge(TopK<int>(500)); });
  write_to_each_sub_key("home");
  stats.update([](Stats& partial, Lane) { std::get<1>(partial)["shop"].merge(Distinct(16)); });
  write_to_each_sub_key("shop");
  const auto [board, pages] = stats.read();
  CHECK(board.capacity() == 500);
  CHECK(pages.at("home").precision() == Distinct::kDefaultPrecision);
  CHECK(pages.at("shop").precision() == 16);
  CHECK(pages.at("shop").estimate() == 3);
}

}  // namespace
}  // namespace splitkey::test
