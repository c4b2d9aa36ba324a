#include <atomic>
#include <catch2/catch.hpp>

#include "keys/engine.hpp"
#include "splitkey/splitkey.hpp"
#include "stores/open_store.hpp"
#include "support/redis.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;
using std::chrono::milliseconds;

class Heat {
 public:
  /// A client with the times shortened.
  [[nodiscard]] Client client(double hot = 200) {
    const auto count_held = [this](const Event& event) {
      held += event.kind == Event::Kind::held_hot ? 1 : 0;
    };
    return Client(
        std::make_shared<detail::Engine>(store, detail::Tuning{.hot = hot,
                                                               .watch_period = milliseconds{100},
                                                               .calm_needed = milliseconds{500},
                                                               .on_event = count_held}));
  }

  /// Writes until the condition holds, and returns how often.
  template <class Write>
  static std::int64_t write_until(const std::function<bool()>& condition, Write write) {
    std::int64_t writes = 0;
    await("the heat to tell", [&] {
      for (int i = 0; i < 100; ++i) write(writes++);
      return condition();
    });
    return writes;
  }

  [[nodiscard]] std::string why_held(const std::string& key) const {
    for (const HotKey& hot : observer.hot_keys()) {
      if (hot.name == key) return hot.held;
    }
    return {};
  }

  static const RedisCluster& cluster() {
    static const RedisCluster kCluster(4, 0);
    return kCluster;
  }

  std::string url = cluster().url() + "?namespace=t" + std::to_string(Lane::fresh().id);
  detail::StoreSettings settings;
  std::shared_ptr<detail::Store> store = detail::open_store(url, settings);
  Client observer = connect(url + "&hot=off");
  std::atomic<int> held = 0;
};

TEST_CASE_METHOD(Heat, "a hot key spreads by itself, and goes back to its floor", "[heat]") {
  const std::size_t floor = GENERATE(1U, 2U);
  const auto likes = client().key<Counter>("likes");
  likes.split(floor);
  const std::int64_t writes =
      write_until([&] { return likes.sub_keys() == 4; }, [&](std::int64_t) { likes.add(1); });
  await("the key to shrink", [&] { return likes.sub_keys() == floor; });
  CHECK(likes.read().value() == writes);
}

TEST_CASE_METHOD(Heat, "a hundred clients that each send a trickle notice the fleet's rate",
                 "[heat]") {
  std::vector<Key<Set<std::int64_t>>> fleet;
  fleet.reserve(100);
  for (int i = 0; i < 100; ++i) fleet.push_back(client(500).key<Set<std::int64_t>>("fans"));
  // With the pause in each round of 100, no client reaches 500 writes a second.
  const std::int64_t writes =
      write_until([&] { return fleet[0].sub_keys() > 1; },
                  [&](std::int64_t i) { fleet[static_cast<std::size_t>(i % 100)].insert(i); });
  CHECK(std::cmp_equal(fleet[0].size(), writes));
}

TEST_CASE_METHOD(Heat, "what cannot be split is reported as hot, with the reason", "[heat]") {
  const Client mine = client();
  mine.key<BoundedCounter>("stock").split(2);
  write_until(
      [&] {
        return !why_held("ids").empty() && !why_held("jobs").empty() && !why_held("stock").empty();
      },
      [&](std::int64_t) {
        mine.whole_key<Counter>("ids").add(1);
        mine.key<Fifo<int>>("jobs").push(1);
        static_cast<void>(mine.key<BoundedCounter>("stock").try_take());
      });
  CHECK(held == 3);
  CHECK(mine.key<BoundedCounter>("stock").sub_keys() == 1);
  CHECK(mine.key<Counter>("ids").sub_keys() == 1);
}

TEST_CASE_METHOD(Heat, "a key that other clients read far more than it is written stays unsplit",
                 "[heat]") {
  const auto read = client().key<Counter>("likes");
  const auto written = client(20).key<Counter>("likes");
  written.add(1);
  write_until([&] { return !observer.hot_keys().empty(); },
              [&](std::int64_t) { static_cast<void>(read.read()); });
  write_until([&] { return !why_held("likes").empty() || read.sub_keys() > 1; },
              [&](std::int64_t i) {
                static_cast<void>(read.read());
                if (i % 10 == 0) written.add(1);
              });
  CHECK_THAT(why_held("likes"), Contains("read too often"));
}

TEST_CASE_METHOD(Heat, "the program shows hot and split keys from another process", "[heat]") {
  observer.key<Counter>("by hand").split(3);
  const auto jobs = connect(url + "&hot=100").key<Fifo<int>>("jobs");
  write_until([&] { return !why_held("jobs").empty(); }, [&](std::int64_t) { jobs.push(1); });
  CHECK_THAT(
      run({SPLITKEY_PROGRAM, "--store", url, "hot", "--json"}).out,
      Catch::StartsWith(R"([{"key": "jobs", "writes_per_second": )") &&
          Catch::EndsWith(
              R"({"key": "by hand", "writes_per_second": 0, "gathers_per_second": 0, "sub_keys": 3, "held": null}])"
              "\n"));
  CHECK_THAT(run({SPLITKEY_PROGRAM, "--store", url, "hot"}).out, Contains("3  by hand\n"));
  CHECK_THROWS_AS(connect(url + "&hot=warm"), InvalidArgument);
}

TEST_CASE_METHOD(Heat, "repair shrinks a key that every client has left", "[heat]") {
  const auto seen = observer.key<Counter>("likes");
  std::int64_t writes = 0;
  {
    const auto likes = connect(url + "&hot=100").key<Counter>("likes");
    writes = write_until([&] { return seen.sub_keys() == 4; }, [&](std::int64_t) { likes.add(1); });
  }
  CHECK(observer.repair().keys_shrunk == 0);
  await("the note to expire", [&] { return observer.hot_keys().at(0).writes == 0; });
  CHECK(observer.repair().keys_shrunk == 1);
  CHECK(observer.hot_keys().empty());
  CHECK(seen.read().value() == writes);
}

TEST_CASE_METHOD(Heat, "nothing splits under even traffic, or with adaptation off", "[heat]") {
  const Client mine = connect(url);
  for (int i = 0; i < 100'000; ++i) mine.key<Counter>(std::to_string(i % 20'000)).add_async(1);
  mine.flush();
  for (int i = 0; i < 10'000; ++i) observer.key<Counter>("likes").add(1);
  CHECK(observer.hot_keys().empty());
}

}  // namespace
}  // namespace splitkey::test
