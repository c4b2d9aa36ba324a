#include <catch2/catch.hpp>
#include <csignal>
#include <future>

#include "redis/lossy_proxy.hpp"
#include "splitkey/splitkey.hpp"
#include "stores/redis/slot_map.hpp"
#include "support/redis.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;
using Text = std::string;

std::int64_t add_one(const Text& url) {
  const auto likes = connect(url).key<Counter>("likes");
  likes.add(1);
  return likes.read().value();
}

TEST_CASE("slots are those that Redis computes") {
  CHECK(detail::redis::slot_of("a{}b}") == 14284);
  CHECK(detail::redis::slot_of("a{}{b}") == 15033);
  const RedisServer node({"--cluster-enabled", "yes"});
  for (const char* key :
       {"", "plain", "{a}b", "x{{a}}", "}{", "{", "sk:#{17}k/1/2", "\xff{\x80}"}) {
    CHECK(std::to_string(detail::redis::slot_of(key)) == node.ask({"CLUSTER", "KEYSLOT", key}));
  }
}

TEST_CASE("a slot map follows host names, failures and slots on their way") {
  const bool by_name = GENERATE(false, true);
  const detail::redis::SlotMap map(
      "a :7000@17000 myself,master - 0 0 1 connected 0-99 [5->-b]\n"
      "b ::1:7001@17001,,shard-id=x master - 0 0 2 connected 100 101-16000\n"
      "c 127.0.0.1:7002@17002,localhost master - 0 0 3 connected 16001-16383\n"
      "d 127.0.0.1:7003@17003 slave,fail a 0 0 1 connected\n"
      "e 127.0.0.1:7004@17004 slave,fail? b 0 0 2 connected\n"
      "f 127.0.0.1:7005@17005 master - 0 0 0 connected\n",
      "127.0.0.2:7000", by_name);
  CHECK(map.get_shard_count() == 3);
  CHECK(map.get_primaries().contains("127.0.0.1:7005"));
  CHECK(map.get_primary("") == "127.0.0.2:7000");
  CHECK(map.get_primary("a{}b}") == "::1:7001");
  CHECK(std::ranges::count(map.nodes(), "127.0.0.1:7003") == 0);
  CHECK(std::ranges::count(map.nodes(), "127.0.0.1:7004") == 1);
  for (const char* node : {"localhost:7002", "127.0.0.1:7002"})
    CHECK(map.name_of(node) == (by_name ? "localhost:7002" : "127.0.0.1:7002"));
}

TEST_CASE("namespaces and databases keep keys apart, and any seed will do") {
  RedisServer gone;
  gone.kill();
  const RedisServer server;
  CHECK(add_one(server.url()) == 1);
  CHECK(add_one("valkey://" + gone.address() + ',' + server.address() + "?durability=relaxed") ==
        2);
  CHECK(add_one(server.url() + "?namespace=other") == 1);
  CHECK(add_one(server.url() + "/3") == 1);
  CHECK_THROWS_WITH(connect(server.url() + "/99"), Contains("no database 99"));
  CHECK_THROWS_WITH(connect(gone.url()), Contains("cannot reach " + gone.address()));
}

TEST_CASE("connecting retries transient errors until the timeout") {
  const RedisServer server({"--maxclients", "1"});
  auto holder = server.connection();
  await("the only connection", [&] {
    holder = server.connection();
    const std::shared_ptr<void> reply(redisCommand(holder.get(), "PING"), freeReplyObject);
    return reply && static_cast<redisReply*>(reply.get())->type == REDIS_REPLY_STATUS;
  });
  CHECK_THROWS_AS(connect(server.url() + "?timeout=200ms"), StoreError);
  auto adding = std::async(std::launch::async, add_one, server.url());
  std::this_thread::sleep_for(std::chrono::milliseconds{200});
  holder.reset();
  CHECK(adding.get() == 1);

  server.signal(SIGSTOP);
  CHECK_THROWS_WITH(connect(server.url() + "?timeout=300ms"), Contains("timed out"));
}

TEST_CASE("connecting succeeds although many replies are lost") {
  const RedisServer server;
  LossyProxy proxy(server.port);
  proxy.percent_lost = 30;
  for (int i = 1; i <= 50; ++i) REQUIRE(add_one(proxy.url()) == i);
  CHECK(proxy.dropped > 50);
}

TEST_CASE("a wrong password or a refused connection is not retried") {
  const RedisServer server({"--user", "ann", "on", ">right", "~*", "+@all"});
  CHECK_THROWS_AS(connect("redis://ann:wrong@" + server.address()), StoreError);
  CHECK(server.info("errorstat_WRONGPASS:count") == 1);
  // With retries, this would outlast the test's time limit.
  CHECK_THROWS_WITH(connect("redis://127.0.0.1:" + std::to_string(free_port()) + "?timeout=9999s"),
                    Contains("refused"));
}

TEST_CASE("a safety check that cannot run does not pass") {
  const RedisServer server;
  const Text url = "redis://app:pw@" + server.address() + "?replicas=0";
  SECTION("the format") {
    server.ask({"HSET", "sk:!format", "d", "2"});
    CHECK_THROWS_WITH(connect(server.url()), Contains("newer splitkey"));
    server.ask({"ACL", "SETUSER", "app", "on", ">pw", "~sk:{*", "+@all"});
    CHECK_THROWS_WITH(add_one(url), Contains("format") && Contains("NOPERM"));
    CHECK(server.ask({"DBSIZE"}) == "1");
  }
  SECTION("the eviction policy") {
    server.ask({"ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all", "-info"});
    CHECK_THROWS_WITH(connect(url), Contains("maxmemory-policy") && Contains("INFO") &&
                                        Contains("?durability=relaxed"));
    CHECK(add_one(url + "&durability=relaxed") == 1);
  }
}

TEST_CASE("a password is used, and never shown") {
  const RedisServer server(
      {"--requirepass", "s3cret", "--user", "ann", "on", ">s3cret/@?%", "~sk*", "+@all"});
  const Text at = '@' + server.address();
  CHECK(add_one("redis://:s3cret" + at) == 1);
  CHECK(add_one("redis://ann:s3cret%2F%40%3F%25" + at) == 2);
  CHECK(add_one("redis://ann:s3cret/@?%25" + at) == 3);
  CHECK_THROWS_WITH(connect(server.url()), Contains("needs a password"));
  CHECK_THROWS_WITH(connect("redis://ann:s3cret" + at),
                    Contains("refused the user name or password"));
  for (const Text& url :
       {"redis://ann:s3cret" + at, "redis://ann:s3cret%zz" + at, Text("redis://ann:s3cret"),
        "redis:s3cret" + at, "redsi://:s3cret" + at, server.url() + "?password=s3cret",
        server.url() + "/s3cret", server.url() + "?timeout=s3cret"}) {
    CHECK_THROWS_WITH(connect(url), !Contains("s3cret"));
    CHECK_THAT(run({SPLITKEY_PROGRAM, url, "list"}).err,
               Contains("splitkey: ") && !Contains("s3cret"));
  }
}

TEST_CASE("the permissions in the manual are enough, and a cluster is not taken for one server") {
  RedisCluster cluster(3, 0);
  const auto allow = [&](const Text& rule) {
    for (const RedisServer& node : cluster.nodes) {
      node.ask({"ACL", "SETUSER", "app", "on", ">pw", "~sk:*", "~sk+*", "+@hash", "+@sortedset",
                "+@scripting", "+scan", "+wait", "+info", "+select", "+asking", rule});
    }
  };
  const Text url = "redis://app:pw@" + cluster.nodes[0].address();
  allow("-cluster");
  CHECK_THROWS_WITH(connect(url), Contains("refused CLUSTER NODES"));
  allow("+cluster|nodes");
  const auto talk = connect(url).key<Feed<int>>("talk");
  talk.insert({1, 1}, 1);
  talk.split(3);
  CHECK(talk.page(1).entries.size() == 1);
  CHECK(connect(url).list().size() == 1);
}

TEST_CASE("a server that may evict is refused, and a full one rejects the write") {
  const RedisServer server({"--maxmemory-policy", "allkeys-lru"});
  CHECK_THROWS_WITH(connect(server.url()), Contains("allkeys-lru"));
  server.ask({"CONFIG", "SET", "maxmemory-policy", "noeviction"});
  const auto likes = connect(server.url()).key<Counter>("likes");
  likes.add(1);
  server.ask({"CONFIG", "SET", "maxmemory", "1"});
  const Ticket ticket = likes.add_async(1);
  CHECK(ticket.outcome() == Outcome::rejected);
  CHECK_THROWS_WITH(ticket.get(), Contains("OOM"));
  CHECK_THROWS_WITH(likes.split(2), Contains("OOM"));
  CHECK(likes.read().value() == 1);
  CHECK(connect(server.url()).remove("likes"));
}

TEST_CASE("another program's key in the namespace is left alone") {
  const RedisServer server;
  server.ask({"SET", "sk:{likes}", "theirs"});
  CHECK_THROWS_WITH(add_one(server.url()), Contains("WRONGTYPE"));
  CHECK(server.ask({"GET", "sk:{likes}"}) == "theirs");
}

TEST_CASE("TLS checks the certificate and the host name") {
  const Scratch folder;
  const Text certificate = folder.path("certificate.pem");
  const Text key = folder.path("key.pem");
  REQUIRE(run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-days", "1", "-subj", "/CN=test", "-addext",
               "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate})
              .status == 0);
  const Text port = std::to_string(free_port());
  const RedisServer server({"--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file",
                            key, "--tls-ca-cert-file", certificate, "--tls-auth-clients",
                            "optional"});
  const Text trusted = "rediss://localhost:" + port + "?ca=" + certificate;
  CHECK(add_one(trusted) == 1);
  CHECK_THROWS_WITH(connect("rediss://localhost:" + port), Contains("self-signed"));
  CHECK_THROWS_WITH(connect("rediss://127.0.0.1:" + port + "?ca=" + certificate),
                    Contains("mismatch"));
  CHECK_THROWS_AS(connect(server.url() + "?ca=" + certificate), InvalidArgument);
  server.ask({"CONFIG", "SET", "tls-auth-clients", "yes"});
  CHECK_THROWS_AS(connect(trusted), StoreError);
  CHECK(add_one(trusted + "&cert=" + certificate + "&key=" + key) == 2);
}

}  // namespace
}  // namespace splitkey::test
