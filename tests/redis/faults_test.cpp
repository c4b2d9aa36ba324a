#include <catch2/catch.hpp>
#include <csignal>
#include <deque>
#include <map>

#include "redis/lossy_proxy.hpp"
#include "splitkey/splitkey.hpp"
#include "stores/redis/slot_map.hpp"
#include "support/threads.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;
using Text = std::string;

/// Three processes that write throughout a test.
class Writers {
 public:
  explicit Writers(const Text& url) : client(connect(url)) {
    for (const char* name : {"a", "b", "c"})
      processes_.emplace_back(Words{SPLITKEY_TEST_WRITER, url, name});
    for (const Process& process : processes_)
      await("a writer", [&] { return !process.out().empty(); });
  }

  void let_them_write() const {
    const std::int64_t before = likes.read().value();
    await("more writes", [&] { return likes.read().value() > before + 30; });
  }

  void split(std::size_t sub_keys) const {
    for (const char* key : {"likes", "fans", "talk"}) client.split(key, sub_keys);
    let_them_write();
  }

  void stop_and_check() {
    let_them_write();
    std::int64_t rounds = 0;
    for (Process& process : processes_) {
      process.signal(SIGTERM);
      const Finished finished = process.wait();
      REQUIRE(finished.err.empty());
      rounds += std::stoll(finished.out.substr(finished.out.find('\n')));
    }
    CHECK(likes.read().value() == rounds);
    CHECK(std::cmp_equal(client.key<Set<Text>>("fans").read().size(), rounds));
    CHECK(std::cmp_equal(client.key<Feed<std::int64_t>>("talk").page(1'000'000).entries.size(),
                         rounds));
  }

  Client client;
  Key<Counter> likes = client.key<Counter>("likes");

 private:
  std::deque<Process> processes_;
};

int slot_of(const Text& row) { return static_cast<int>(detail::redis::slot_of(row)); }

std::map<Text, int> sub_keys_by_node(const Key<Counter>& key) {
  std::map<Text, int> counts;
  for (const auto& sub_key : key.inspect()) ++counts[sub_key.node];
  return counts;
}

TEST_CASE("with replies dropped, every write still counts once") {
  const RedisServer server;
  LossyProxy proxy(server.port);
  const std::array clients{connect(proxy.url()), connect(proxy.url())};
  clients[0].key<BoundedCounter>("stock").add(500);
  proxy.percent_lost = 10;
  std::atomic<int> sold = 0;
  std::atomic<int> claimed = 0;
  in_parallel(4, [&](int thread) {
    const Client& client = clients.at(static_cast<std::size_t>(thread % 2));
    for (int i = 0; i < 300; ++i) {
      client.key<Counter>("likes").add(1);
      client.key<Fifo<int>>("jobs").push(i);
      sold += client.key<BoundedCounter>("stock").try_take() ? 1 : 0;
      claimed += client.key<Unique<int>>("names").claim(i) ? 1 : 0;
      if (i % 50 == 0)
        client.split(thread < 2 ? "likes" : "stock", static_cast<std::size_t>(1 + i % 7));
    }
  });
  CHECK(proxy.dropped > 100);
  CHECK(clients[0].key<Counter>("likes").read().value() == 1'200);
  CHECK(clients[0].key<Fifo<int>>("jobs").size() == 1'200);
  CHECK(sold == 500);
  CHECK(claimed == 300);
}

TEST_CASE("a write that is never confirmed ends as unknown, and one never sent as rejected") {
  RedisServer server;
  LossyProxy proxy(server.port);
  const auto likes = connect(proxy.url() + "?timeout=1s").key<Counter>("likes");
  const auto direct = connect(server.url() + "?timeout=1s").key<Counter>("likes");
  likes.add(1);
  proxy.percent_lost = 100;
  CHECK_THROWS_AS(likes.add(1), UnknownOutcome);
  CHECK(direct.read().value() == 2);
  server.kill();
  CHECK_THROWS_WITH(direct.read(), Contains("cannot reach " + server.address()));
  CHECK(direct.add_async(1).outcome() == Outcome::rejected);
}

TEST_CASE("a cold add, read or contains, and a read of 16 sub-keys, is one round trip") {
  const RedisServer server;
  LossyProxy proxy(server.port);
  const Client client = connect(proxy.url());
  client.key<Counter>("wide").split(16);
  CHECK(client.key<Counter>("wide").read().value() == 0);
  // The slot map is asked for again every few seconds, so the least of a few tries counts.
  int least = 100;
  for (const Text name : {"a", "b", "c"}) {
    const int before = proxy.requests;
    client.key<Counter>(name).add(1);
    CHECK(client.key<Counter>(name + "2").read().value() == 0);
    CHECK_FALSE(client.key<Set<int>>(name + "3").contains(1));
    CHECK(client.key<Counter>("wide").read().value() == 0);
    least = std::min(least, proxy.requests - before);
  }
  CHECK(least == 4);
}

TEST_CASE("totals are exact through resizes under several writing processes") {
  const RedisCluster cluster(3, 0);
  Writers writers(cluster.url());
  for (const std::size_t sub_keys : {16U, 4U, 100U, 1U}) writers.split(sub_keys);
  writers.stop_and_check();
}

TEST_CASE("totals are exact through a restart and flushed scripts") {
  RedisServer server;
  Writers writers(server.url());
  writers.split(4);
  server.ask({"SCRIPT", "FLUSH"});
  writers.let_them_write();
  server.kill();
  server.start();
  writers.stop_and_check();
}

TEST_CASE("totals are exact through a failover") {
  RedisCluster cluster(3, 1);
  Writers writers(cluster.url());
  writers.split(6);
  cluster.nodes[0].kill();
  writers.split(3);
  CHECK(sub_keys_by_node(writers.likes).contains(cluster.nodes[3].address()));
  writers.stop_and_check();
}

TEST_CASE("totals are exact while slots migrate, and repair spreads the sub-keys again") {
  RedisCluster cluster(3, 0);
  Writers writers(cluster.url() + "?hot=off");
  RedisServer& feed_home =
      cluster.at(writers.client.key<Feed<std::int64_t>>("talk").inspect()[0].node);
  cluster.migrate(slot_of("{talk}"), feed_home,
                  cluster.nodes[&feed_home == &cluster.nodes[0] ? 1 : 0],
                  [] { std::this_thread::sleep_for(std::chrono::milliseconds{100}); });
  writers.likes.split(6);
  for (const auto& sub_key : writers.likes.inspect()) {
    if (sub_key.node == cluster.nodes[0].address()) continue;
    cluster.migrate(slot_of(sub_key.name), cluster.at(sub_key.node), cluster.nodes[0],
                    [&] { writers.let_them_write(); });
  }
  CHECK(cluster.nodes[1].info("errorstat_ASK:count") > 0);
  CHECK(cluster.nodes[0].info("cmdstat_asking:calls") > 0);
  CHECK(writers.client.repair().keys_spread == 1);
  for (const auto& [node, count] : sub_keys_by_node(writers.likes)) CHECK(count == 2);
  writers.stop_and_check();
}

TEST_CASE("a key whose slot is migrating can be emptied, refilled and split") {
  RedisCluster cluster(3, 0);
  const auto talk = connect(cluster.url()).key<Feed<int>>("talk");
  talk.insert({1, 1}, 1);
  RedisServer& home = cluster.at(talk.inspect()[0].node);
  bool first = true;
  cluster.migrate(slot_of("{talk}"), home, cluster.nodes[&home == &cluster.nodes[0] ? 1 : 0], [&] {
    if (!std::exchange(first, false)) return;
    talk.erase({1, 1});
    talk.insert({2, 2}, 2);
    talk.split(2);
  });
  CHECK(connect(cluster.url()).key<Feed<int>>("talk").page(9).entries ==
        std::vector{FeedEntry<int>{{2, 2}, 2}});
}

TEST_CASE("a client killed in mid-move loses nothing, and the next writer finishes the move") {
  const RedisServer server;
  const Client client = connect(server.url());
  const auto fans = client.key<Set<std::uint64_t>>("fans");
  for (std::uint64_t i = 0; i < 100'000; ++i) fans.insert_async(i);
  client.flush();
  const auto moving = [&] {
    return server.ask({"HGET", "sk:{fans}", "d"}).find(" > ") != Text::npos;
  };
  for (std::size_t sub_keys = 2; !moving(); ++sub_keys) {
    fans.split(1);
    Process mover(
        {SPLITKEY_PROGRAM, "--store", server.url(), "split", "fans", std::to_string(sub_keys)});
    await("the copying", [&] {
      return (moving() && server.ask({"HGET", "sk:{fans}", "h"}).find(" 2 ") != Text::npos) ||
             fans.sub_keys() > 1;
    });
  }
  CHECK(fans.read().size() == 100'000);
  fans.erase(7);
  CHECK_FALSE(moving());
  CHECK(fans.read().size() == 99'999);
}

TEST_CASE("with a node down a read fails, a best-effort read names the gap, and a load its keys") {
  RedisCluster cluster(3, 0);
  for (const RedisServer& node : cluster.nodes)
    node.ask({"CONFIG", "SET", "cluster-require-full-coverage", "no"});
  const Text url = cluster.url() + "?timeout=1s";
  const Client client = connect(url);
  const auto likes = client.key<Counter>("likes");
  likes.split(3);
  for (int i = 0; i < 3; ++i) likes.add(1);
  const Text down = cluster.nodes[2].address();
  const auto sub_keys = likes.inspect();
  Text rows = "k\n";
  Text unapplied;
  for (const Text key : {"a", "b", "c", "d", "e", "f"}) {
    rows += key + '\n';
    if (client.key<Counter>(key).inspect()[0].node == down)
      unapplied += "not applied\t" + key + '\n';
  }
  cluster.nodes[2].kill();

  CHECK_THROWS_AS(likes.read(), StoreError);
  const auto [state, missing] = likes.read_available();
  CHECK(state.value() == 2);
  CHECK(missing == std::vector{std::ranges::find(sub_keys, down, &SubKey<Counter>::node)->name});

  const Finished load = run({SPLITKEY_PROGRAM, "--store", url, "load", "-", "--key", "k"}, rows);
  CHECK(load.status == 1);
  CHECK_THAT(load.err, Catch::StartsWith(unapplied + "splitkey: the load gave up"));
}

TEST_CASE("a sub-key that the store has lost is an error, not a short total") {
  const RedisServer server;
  const Client client = connect(server.url());
  const auto likes = client.key<Counter>("likes");
  likes.split(2);
  server.ask({"DEL", "sk:" + likes.inspect()[1].name});
  CHECK_THROWS_WITH(likes.read(), Contains("has lost sub-key"));
  CHECK_THROWS_WITH(likes.split(1), Contains("has lost sub-key"));
  CHECK(client.remove("likes"));
  likes.add(1);
  CHECK(likes.read().value() == 1);
}

TEST_CASE("a row stays small however many writers pass") {
  const RedisServer server;
  for (int writer = 0; writer < 1'500; ++writer) connect(server.url()).key<Counter>("likes").add(1);
  CHECK(connect(server.url()).key<Counter>("likes").read().value() == 1'500);
  CHECK(std::ranges::count(server.ask({"HGET", "sk:{likes}", "m"}), ';') <= 1'024);
}

}  // namespace
}  // namespace splitkey::test
