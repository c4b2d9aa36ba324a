#include <catch2/catch.hpp>
#include <csignal>
#include <future>

#include "splitkey/splitkey.hpp"
#include "support/redis.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;

constexpr const char* kShortTimeouts = "?timeout=700ms&reply_timeout=400ms";

Key<Counter> open_counter(const std::string& url) { return connect(url).key<Counter>("likes"); }

std::string make_url(const RedisServer& first, const RedisServer& second) {
  return first.url() + ',' + second.address();
}

/// Adds 1 through a new client, and returns whether the write was acknowledged.
bool try_add(const std::string& url) try {
  open_counter(url).add(1);
  return true;
} catch (const StoreError&) {
  return false;
}

std::string get_stored_partial(const RedisServer& server) {
  return server.ask({"HGET", "sk:{likes}", "c0"});
}

void wait_until_failed(const RedisServer& observer) {
  await("the cluster to mark the replica as failed", [&] {
    return observer.ask({"CLUSTER", "NODES"}).find("slave,fail ") != std::string::npos;
  });
}

TEST_CASE("a server with no replica takes writes only if it syncs each one", "[durability]") {
  const auto [name, value] = GENERATE(table<std::string, std::string>({
      {"appendonly", "no"},
      {"appendfsync", "everysec"},
      {"no-appendfsync-on-rewrite", "yes"},
  }));
  const RedisServer server({"--" + name, value});
  const Client client = connect(server.url());
  const auto stock = client.key<BoundedCounter>("stock");
  const Ticket ticket = stock.add_async(1);
  CHECK(ticket.outcome() == Outcome::rejected);
  CHECK_THROWS_WITH(ticket.get(), Contains(server.address()) && Contains(name + ' ' + value) &&
                                      Contains("add a replica") && Contains("appendfsync always") &&
                                      Contains("?durability=relaxed"));
  CHECK_THROWS_AS(stock.split(2), StoreError);
  CHECK(server.ask({"DBSIZE"}) == "0");

  connect(server.url() + "?durability=relaxed").key<BoundedCounter>("stock").add(5);
  CHECK(stock.read().value() == 5);
  CHECK(client.list().size() == 1);

  server.ask({"CONFIG", "SET", "appendonly", "yes", "appendfsync", "always",
              "no-appendfsync-on-rewrite", "no"});
  CHECK(stock.try_take(5));
}

TEST_CASE("the last unit is sold once, although the server is killed", "[durability]") {
  RedisServer server;
  const auto stock = connect(server.url()).key<BoundedCounter>("stock");
  stock.add(1);
  CHECK(stock.try_take());
  server.kill();
  server.start();
  CHECK_FALSE(stock.try_take());
}

TEST_CASE("a write waits until the first append-only file is complete", "[durability]") {
  const RedisServer server(make_stock_options());
  server.ask({"SET", "other", "value"});
  server.ask({"CONFIG", "SET", "rdb-key-save-delay", "60000000", "appendfsync", "always",
              "appendonly", "yes"});
  CHECK_THROWS_WITH(open_counter(server.url() + kShortTimeouts).add(1),
                    Contains("first append-only file"));
  server.ask({"CONFIG", "SET", "appendonly", "no"});  // ends the child process
}

TEST_CASE("where CONFIG is hidden, the append-only file is enough", "[durability]") {
  const RedisServer server({"--appendfsync", "everysec", "--rename-command", "CONFIG", ""});
  CHECK(try_add(server.url()));
  const RedisServer in_memory({"--appendonly", "no", "--rename-command", "CONFIG", ""});
  CHECK_FALSE(try_add(in_memory.url()));
}

TEST_CASE("a server that restarts without persistence takes no more writes", "[durability]") {
  const RedisServer server;
  const auto likes = open_counter(server.url());
  likes.add(1);
  server.ask({"CONFIG", "SET", "appendonly", "no"});
  server.ask({"CLIENT", "KILL", "TYPE", "normal"});
  CHECK_THROWS_WITH(likes.add(1), Contains("appendonly no"));
  CHECK(likes.read().value() == 1);
}

TEST_CASE("a write needs the acknowledgement of every healthy replica", "[durability]") {
  const RedisServer primary(make_stock_options());
  const RedisServer first(make_stock_options());
  const RedisServer second(make_stock_options());
  first.replicate(primary);
  second.replicate(primary);
  CHECK_THROWS_WITH(connect(first.url()), Contains("is a replica"));
  open_counter(make_url(first, primary)).add(1);
  CHECK(get_stored_partial(first) == "1");
  CHECK(get_stored_partial(second) == "1");

  second.signal(SIGSTOP);
  const std::string url = primary.url() + kShortTimeouts;
  CHECK_THROWS_AS(open_counter(url).add(1), UnknownOutcome);
  CHECK(try_add(url + "&replicas=0"));
  CHECK(try_add(url + "&durability=relaxed"));
  CHECK(get_stored_partial(first) == "4");
  CHECK_THROWS_WITH(open_counter(url + "&durability=relaxed&replicas=3").add(1),
                    Contains("replicas=3"));

  // Once the stopped replica counts as unhealthy, the other one is enough.
  open_counter(primary.url()).add(1);
  CHECK(get_stored_partial(first) == "5");
}

TEST_CASE("while no replica is healthy, writes stop and reads go on", "[durability]") {
  const RedisServer primary;
  RedisServer replica;
  replica.replicate(primary);
  const auto likes = open_counter(primary.url() + kShortTimeouts);
  likes.add(1);
  replica.kill();
  await("the link to close", [&] { return primary.info("connected_slaves") == 0; });
  CHECK(likes.add_async(0).outcome() != Outcome::applied);

  for (const auto& key : {likes, open_counter(make_url(replica, primary) + kShortTimeouts)}) {
    const Ticket ticket = key.add_async(1);
    CHECK(ticket.outcome() == Outcome::rejected);
    CHECK_THROWS_WITH(ticket.get(),
                      Contains("no healthy replica") && Contains("?durability=relaxed"));
    CHECK(key.read().value() == 1);
  }
  CHECK(try_add(make_url(replica, primary) + "?durability=relaxed"));

  replica.start();
  replica.replicate(primary);
  await("writes to resume", [&] { return likes.add_async(0).outcome() == Outcome::applied; });
  CHECK(get_stored_partial(replica) == "2");
}

TEST_CASE("relaxed durability waits for a replica, and goes on if it is silent", "[durability]") {
  const RedisServer primary(make_stock_options());
  const RedisServer replica(make_stock_options());
  replica.replicate(primary);
  const auto likes = open_counter(primary.url() + "?durability=relaxed&reply_timeout=400ms");
  likes.add(1);
  CHECK(primary.info("cmdstat_wait:calls") > 0);
  CHECK(get_stored_partial(replica) == "1");
  replica.signal(SIGSTOP);
  likes.add(1);
  CHECK(likes.read().value() == 2);
  CHECK_THROWS_AS(connect(primary.url() + "?durability=none"), InvalidArgument);
}

TEST_CASE("every add that is acknowledged during a Sentinel failover is stored", "[durability]") {
  const RedisServer primary;
  const RedisServer replica;
  replica.replicate(primary);
  const RedisSentinel sentinel(primary);
  const std::string url = make_url(primary, replica);
  const auto likes = open_counter(url);
  likes.add(1);
  sentinel.fail_over();

  // The deposed primary still takes writes, and syncs them, for about ten seconds.
  CHECK_FALSE(try_add(url + kShortTimeouts));
  CHECK_FALSE(try_add(primary.url() + kShortTimeouts));
  REQUIRE_THAT(primary.ask({"ROLE"}), Catch::StartsWith("master"));
  auto new_clients = std::async(std::launch::async, [&] {
    for (int i = 0; i < 40; ++i) open_counter(url).add(1);
  });
  for (int i = 0; i < 40; ++i) likes.add(1);
  new_clients.get();
  CHECK_THAT(primary.ask({"ROLE"}), Catch::StartsWith("slave"));
  CHECK(get_stored_partial(replica) == "81");
}

TEST_CASE("a deposed primary acknowledges nothing, although it keeps one of two replicas",
          "[durability]") {
  const RedisServer primary;
  const RedisServer promoted;
  const RedisServer remaining;
  promoted.replicate(primary);
  remaining.replicate(primary);
  const auto likes = open_counter(primary.url() + kShortTimeouts);
  likes.add(1);
  promoted.ask({"REPLICAOF", "NO", "ONE"});
  CHECK_THROWS_AS(likes.add(1), StoreError);
  CHECK_THROWS_AS(likes.add(1), StoreError);
  CHECK_FALSE(try_add(make_url(primary, remaining) + ',' + promoted.address() + kShortTimeouts));
}

TEST_CASE("two primaries among the hosts of a URL are an error, for reads too", "[durability]") {
  RedisServer primary;
  const RedisServer replica;
  replica.replicate(primary);
  const std::string url = make_url(primary, replica) + kShortTimeouts;
  const auto likes = open_counter(url);
  likes.add(100);
  primary.kill();
  replica.ask({"REPLICAOF", "NO", "ONE"});
  open_counter(url + "&durability=relaxed").add(1'000);
  primary.start();

  CHECK_THROWS_WITH(likes.read(), Contains("both primaries") && Contains(primary.address()) &&
                                      Contains(replica.address()));
  CHECK_THROWS_WITH(open_counter(url).read(), Contains("both primaries"));
  CHECK_THROWS_WITH(open_counter(url + "&durability=relaxed").read(), Contains("both primaries"));
  primary.replicate(replica);
  await("the client to find the primary", [&] { return likes.read_available().missing.empty(); });
  CHECK(likes.read().value() == 1'100);
}

TEST_CASE("a host that replicates a primary outside the URL shows a deposed primary",
          "[durability]") {
  const RedisServer deposed;
  const RedisServer promoted;
  const RedisServer replica;
  replica.replicate(promoted);
  CHECK_THROWS_WITH(open_counter(make_url(deposed, replica) + kShortTimeouts).read(),
                    Contains("replicates another primary"));
}

TEST_CASE("a second primary is found although it has closed the client's connection",
          "[durability]") {
  const RedisServer primary;
  const RedisServer replica;
  replica.replicate(primary);
  const auto likes = open_counter(make_url(primary, replica) + kShortTimeouts);
  likes.add(1);
  replica.ask({"REPLICAOF", "NO", "ONE"});
  for (const RedisServer* server : {&primary, &replica})
    server->ask({"CLIENT", "KILL", "TYPE", "normal"});
  CHECK_THROWS_WITH(likes.read(), Contains("both primaries"));
}

TEST_CASE("an update does not build on a write that a failover undoes", "[durability]") {
  using State = std::tuple<Counter>;
  const auto make_add = [](std::int64_t amount) {
    return [=](State& state, Lane lane) { std::get<0>(state).add(lane, amount); };
  };
  const RedisServer primary;
  const RedisServer replica;
  replica.replicate(primary);
  const auto first = connect(make_url(primary, replica)).key<State>("likes");
  const auto second = connect(make_url(primary, replica)).key<State>("likes");
  first.update(make_add(0));
  second.update(make_add(0));

  // The replica is promoted between the read and the write of the first update.
  const std::string header = primary.ask({"HGET", "sk:{likes}", "h"});
  const Ticket undone = first.update_async([&](State& state, Lane lane) {
    replica.ask({"REPLICAOF", "NO", "ONE"});
    make_add(1)(state, lane);
  });
  await("the unreplicated write",
        [&] { return primary.ask({"HGET", "sk:{likes}", "h"}) != header; });
  const Ticket later = second.update_async(make_add(10));
  await("both clients to wait", [&] { return primary.info("blocked_clients") == 2; });
  connect(replica.url() + "?durability=relaxed").key<State>("likes").update(make_add(100));
  primary.replicate(replica);
  undone.get();
  later.get();
  CHECK(std::get<0>(first.read()).value() == 111);
}

TEST_CASE("two names of one server are one host", "[durability]") {
  const RedisServer server;
  CHECK(try_add(server.url() + ",localhost:" + std::to_string(server.port)));
}

TEST_CASE("a cluster shard whose replica has failed acknowledges nothing", "[durability]") {
  RedisCluster cluster(3, 1);
  const std::string url = cluster.url() + ',' + cluster.nodes[2].address();
  const auto likes = open_counter(url);
  likes.add(1);
  std::size_t shard = 0;
  while (cluster.nodes[shard].address() != likes.inspect()[0].node) ++shard;
  RedisServer& replica = cluster.nodes[shard + 3];
  replica.kill();
  wait_until_failed(cluster.nodes[shard]);

  CHECK_THROWS_WITH(open_counter(url + kShortTimeouts).add(100), Contains("no healthy replica"));
  CHECK(likes.read().value() == 1);
  cluster.nodes[shard].kill();
  replica.start();
  await("the takeover", [&] { return replica.ask({"CLUSTER", "FAILOVER", "TAKEOVER"}) == "OK"; });
  likes.add(1);
  CHECK(likes.read().value() == 2);
}

TEST_CASE("a cluster shard with two replicas and no persistence outlasts any one failure",
          "[durability]") {
  RedisCluster cluster(3, 2, make_stock_options());
  const auto likes = open_counter(cluster.url());
  likes.add(1);
  std::size_t shard = 0;
  while (cluster.nodes[shard].address() != likes.inspect()[0].node) ++shard;
  const bool stops_replica = GENERATE(true, false);
  if (stops_replica) {
    cluster.nodes[shard + 3].signal(SIGSTOP);
    CHECK_THROWS_AS(
        open_counter(cluster.url() + ',' + cluster.nodes[2].address() + kShortTimeouts).add(0),
        UnknownOutcome);
  } else {
    cluster.nodes[shard].kill();
  }
  likes.add(1);
  CHECK(likes.read().value() == 2);
  CHECK(get_stored_partial(cluster.at(likes.inspect()[0].node)) == "2");
}

}  // namespace
}  // namespace splitkey::test
