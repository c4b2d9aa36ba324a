#include <atomic>
#include <catch2/catch.hpp>
#include <future>
#include <latch>

#include "stores/open_store.hpp"
#include "support/intercepting_store.hpp"
#include "support/test_store.hpp"
#include "support/waiting.hpp"

namespace splitkey::test {
namespace {

TEST_CASE_METHOD(TestStore, "a register keeps the last of one client's writes") {
  const auto title = client().key<Register<int>>("title");
  title.split(GENERATE(1U, 4U));
  const int round_count = url() == "memory:" ? 1'000 : 20;
  for (int round = 0; round < round_count; ++round) {
    title.set_async(3);
    title.routed(round % 2 == 0 ? Router{} : Router::random()).set_async(2);
    title.set(1);
    REQUIRE(title.read().value() == 1);
  }
}

TEST_CASE_METHOD(TestStore, "a burst of writes does not give a register a time in the future") {
  const auto title = client().key<Register<int>>("title");
  for (int value = 300'000; value > 0; --value) title.set_async(value);
  title.set(0);
  const Register<int> stored = title.read();
  CHECK(stored.value() == 0);
  CHECK(stored.time() <= microseconds_now());
}

/// A wall clock that goes back by a second each time that it is read.
class RecedingClock : public detail::Environment {
 public:
  detail::Micros wall_clock() override {
    return Environment::wall_clock() - std::chrono::seconds{++read_count_};
  }

 private:
  std::atomic<int> read_count_ = 0;
};

TEST_CASE_METHOD(TestStore, "a register's writes stay in order although clocks differ or go back") {
  const Client mine(std::make_shared<detail::Engine>(store(), detail::Tuning{},
                                                     std::make_shared<RecedingClock>()));
  const auto owner = mine.whole_key<Register<int>>("owner");
  owner.set(9);
  owner.set(8);
  CHECK(owner.read().value() == 8);
  client().key<Register<int>>("owner").set(microseconds_now() + 60'000'000, 7);
  CHECK(owner.compare_and_set(7, 6));
  mine.key<Register<int>>("owner").set(5);
  CHECK(owner.read().value() == 5);
}

TEST_CASE_METHOD(TestStore, "writes through key and whole_key apply in order") {
  const Client mine = client();
  const auto plain = mine.key<Counter>("ids");
  const auto whole = mine.whole_key<Counter>("ids");
  whole.add_async(0);
  for (int round = 1; round <= 30; ++round) {
    plain.add_async(1);
    whole.add_async(1);
    plain.add_async(1);
    REQUIRE(whole.add_and_get(1) == 4 * round);
  }
}

TEST_CASE_METHOD(TestStore, "the first write decides a key's type, and only others are rejected") {
  const Client mine = client();
  for (int round = 0; round < 20; ++round) {
    const std::string name = std::to_string(round);
    const std::array tickets{
        mine.key<Counter>(name).add_async(1), mine.whole_key<Counter>(name).add_async(10),
        mine.key<Max<int>>(name).update_async(100), mine.key<Counter>(name).add_async(1)};
    CHECK_THROWS_AS(tickets[1].get(), WrongType);
    CHECK_THROWS_AS(tickets[2].get(), WrongType);
    CHECK(tickets[3].outcome() == Outcome::applied);
    REQUIRE(mine.key<Counter>(name).read().value() == 2);
  }
}

TEST_CASE("async writes block the caller once their bytes reach a bound", "[memory]") {
  constexpr int kWriteCount = 200;
  const std::string value(kLongestMember, 'v');
  const std::string kind = GENERATE("set", "many sets", "queue", "leaderboard", "sketch", "map");
  INFO(kind);
  detail::StoreSettings settings;
  std::latch resume{1};
  const Client client =
      make_intercepted_client(detail::open_store("memory:", settings),
                              [&](const detail::Request&, detail::Reply&) { resume.wait(); });
  Map<std::string, Counter> map;
  map[value].add(Lane{1}, 1);

  std::atomic<int> accepted_count = 0;
  auto writing = std::async(std::launch::async, [&] {
    for (int i = 0; i < kWriteCount; ++i, ++accepted_count) {
      const std::string name = kind == "many sets" ? std::to_string(i) : "key";
      if (kind == "set" || kind == "many sets")
        client.key<Set<std::string>>(name).insert_async(value);
      if (kind == "queue") client.key<Fifo<std::string>>(name).push_async(value);
      if (kind == "leaderboard") client.key<TopK<std::string>>(name).update_async(value, i);
      if (kind == "sketch") client.key<Distinct>(name).insert_async(value);
      if (kind == "map") client.key<Map<std::string, Counter>>(name).merge_async(map);
    }
  });
  await("the first writes", [&] { return accepted_count >= 4; });
  // Without a bound, the writer finishes within this wait.
  static_cast<void>(writing.wait_for(std::chrono::milliseconds{500}));
  CHECK(accepted_count <= (kind == "many sets" ? 65 : 20));
  resume.count_down();
  writing.get();
  CHECK_NOTHROW(client.flush());
}

}  // namespace
}  // namespace splitkey::test
