#include <atomic>
#include <catch2/catch.hpp>
#include <latch>

#include "support/intercepting_store.hpp"
#include "support/test_store.hpp"
#include "support/threads.hpp"
#include "support/waiting.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;
constexpr std::chrono::hours kLong{1};

/// A client whose first read gets its reply only once `go_on` is released.
class HeldRead : public TestStore {
 public:
  std::latch answered{1};
  std::latch go_on{1};
  std::atomic<bool> has_held = false;
  Client reader =
      make_intercepted_client(store(), [this](const detail::Request& request, detail::Reply&) {
        if (!request.is_read() || has_held.exchange(true)) return;
        answered.count_down();
        go_on.wait();
      });
  Key<Counter> likes = reader.key<Counter>("likes");
};

TEST_CASE_METHOD(HeldRead, "a write during a cache fill is in the next cached read") {
  auto filling = std::async(std::launch::async, [&] { return likes.read(kLong).value(); });
  answered.wait();
  likes.add(1);
  go_on.count_down();
  CHECK(likes.read(kLong).value() == 1);
  CHECK(filling.get() == 0);
  CHECK(likes.read(kLong).value() == 1);
}

TEST_CASE_METHOD(HeldRead, "fresh reads that arrive during a gather share a later one") {
  constexpr int kReaders = 32;
  auto first = std::async(std::launch::async, [&] { return likes.read().value(); });
  answered.wait();
  client().key<Counter>("likes").add(1);
  std::atomic<int> arrived = 0;
  std::atomic<std::int64_t> seen = 0;
  in_parallel(kReaders + 1, [&](int thread) {
    if (thread < kReaders) {
      ++arrived;
      seen += likes.read().value();
      return;
    }
    await("the readers", [&] { return arrived == kReaders; });
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    go_on.count_down();
  });
  CHECK(first.get() == 0);
  CHECK(seen == kReaders);
  CHECK(reader.metrics().gathers < kReaders / 2);
}

TEST_CASE_METHOD(TestStore, "a million cached reads from many threads cost one gather") {
  client().key<Counter>("likes").add(5);
  const Client reader = client();
  std::atomic<std::int64_t> total = 0;
  in_parallel(8, [&](int) {
    const auto likes = reader.key<Counter>("likes");
    for (int i = 0; i < 125'000; ++i) total += likes.read(kLong).value();
  });
  CHECK(total == 5'000'000);
  CHECK(reader.metrics().gathers == 1);
  CHECK(reader.metrics().cache_hits + reader.metrics().cache_misses == 1'000'000);
}

TEST_CASE_METHOD(TestStore,
                 "a cached read shows this client's changes, and others' once it is old") {
  const Client mine = client({.staleness = kLong});
  const auto likes = mine.key<Counter>("likes");
  mine.whole_key<Counter>("likes").add(6);
  CHECK(likes.read().value() == 6);
  client().key<Counter>("likes").add(1);
  CHECK(likes.read().value() == 6);
  CHECK(likes.read(std::chrono::seconds{0}).value() == 7);
  std::this_thread::sleep_for(std::chrono::milliseconds{2});
  CHECK(likes.read(std::chrono::milliseconds{1}).value() == 7);

  mine.whole_key<Counter>("likes").add(1);
  CHECK(likes.read(std::chrono::hours::max()).value() == 8);
  mine.remove("likes");
  CHECK(likes.read().value() == 0);
  likes.add(6);
  CHECK(likes.read().value() == 6);
  mine.bulk([](const Client& together) { together.key<Counter>("likes").add(1); });
  CHECK(likes.read().value() == 7);
}

TEST_CASE_METHOD(TestStore, "cached sets are shared, safe to change, and bounded in bytes",
                 "[members]") {
  const Client mine = client({.cache_bytes = 20'000});
  const auto fans = mine.key<Set<int>>("fans");
  for (int i = 0; i < 100; ++i) fans.insert_async(i);
  mine.flush();
  GrowSet<int> copy = fans.read(kLong);
  CHECK(&*copy.begin() == &*fans.read(kLong).begin());
  copy.insert(-1);
  CHECK(fans.read(kLong).size() == 100);

  for (int i = 0; i < 100; ++i) {
    CHECK(mine.key<Counter>(std::to_string(i)).read(kLong).value() == 0);
    REQUIRE(mine.metrics().cache_bytes <= 20'000);
  }
  CHECK(&*fans.read(kLong).begin() != &*copy.begin());
  for (int i = 0; i < 1'000; ++i) fans.insert_async(i);
  mine.flush();
  CHECK(fans.read(kLong).size() == 1'000);
  CHECK(mine.metrics().cache_bytes <= 20'000);
}

TEST_CASE_METHOD(TestStore, "a client counts what it does, and tells of resizes and async errors") {
  std::vector<Event> events;
  const Client mine = client({.on_event = [&](const Event& event) { events.push_back(event); }});
  mine.key<Counter>("likes").split(2);
  mine.key<Counter>("likes").add(1);
  CHECK(mine.key<Max<int>>("likes").update_async(1).outcome() == Outcome::rejected);
  REQUIRE(events.size() == 2);
  CHECK(std::tuple(events[0].kind, events[0].key, events[0].sub_keys) ==
        std::tuple(Event::Kind::resized, "likes", 2));
  CHECK(events[1].kind == Event::Kind::error);
  CHECK_THAT(events[1].message, Contains("holds a counter"));
  CHECK(mine.metrics().retries >= 2);
  CHECK_THAT(
      mine.metrics().prometheus(),
      Contains("# TYPE splitkey_moves_total counter\nsplitkey_moves_total 1\n") &&
          Contains("splitkey_batch_writes_bucket{le=\"+Inf\"} 1\nsplitkey_batch_writes_sum 1\n"));
}

}  // namespace
}  // namespace splitkey::test
