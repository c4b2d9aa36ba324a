// A cursor of HSCAN or SCAN is valid only in the server process that returned it.

#include <catch2/catch.hpp>
#include <deque>
#include <set>

#include "redis/lossy_proxy.hpp"
#include "splitkey/splitkey.hpp"
#include "stores/open_store.hpp"
#include "stores/redis/slot_map.hpp"
#include "support/intercepting_store.hpp"

namespace splitkey::test {
namespace {

int get_slot(const std::string& key) {
  return static_cast<int>(detail::redis::slot_of('{' + key + '}'));
}

void fail_over_to(const RedisServer& replica) {
  replica.ask({"CLUSTER", "FAILOVER"});
  await("the failover", [&] { return replica.ask({"ROLE"}).starts_with("master"); });
}

void restart(RedisServer& server) {
  server.kill();
  server.start();
}

TEST_CASE("a set is read, paged and moved whole through a fault between two pages", "[paging]") {
  const std::string fault = GENERATE("migration", "failover", "restart");
  const std::size_t member_count = fault == "migration" ? 200'000 : 20'000;
  RedisCluster cluster(2, fault == "failover" ? 1 : 0);
  const auto writer = connect(cluster.url() + "?hot=off").key<Set<std::uint64_t>>("fans");
  for (std::uint64_t member = 0; member < member_count; ++member) writer.insert_async(member);
  writer.insert(0);

  std::size_t owner = writer.inspect()[0].node == cluster.nodes[0].address() ? 0 : 1;
  const auto inject_fault = [&] {
    if (fault == "restart") return restart(cluster.nodes[owner]);
    if (fault == "failover") return fail_over_to(cluster.nodes[owner ^= 2]);
    cluster.migrate(get_slot("fans"), cluster.nodes[owner], cluster.nodes[owner ^ 1], [] {});
    owner ^= 1;
  };
  int pages_until_fault = 0;
  detail::StoreSettings settings;
  const Client client =
      make_intercepted_client(detail::open_store(cluster.url(), settings),
                              [&](const detail::Request&, detail::Reply& page) {
                                if (!page.cursor.empty() && --pages_until_fault == 0)
                                  inject_fault();
                              });
  const auto fans = client.key<Set<std::uint64_t>>("fans");

  pages_until_fault = 2;
  CHECK(fans.read().size() == member_count);
  CHECK(pages_until_fault <= 0);

  if (fault == "failover") wait_until_replicating(cluster.nodes[owner ^ 2], cluster.nodes[owner]);
  pages_until_fault = 5;
  std::set<std::uint64_t> paged;
  for (auto page = fans.page(1'000);; page = fans.page(1'000, *page.next)) {
    paged.insert(page.members.begin(), page.members.end());
    if (!page.next) break;
  }
  CHECK(paged.size() == member_count);
  CHECK(pages_until_fault <= 0);

  if (fault == "failover") wait_until_replicating(cluster.nodes[owner ^ 2], cluster.nodes[owner]);
  pages_until_fault = 2;
  fans.split(4);
  CHECK(pages_until_fault <= 0);
  CHECK(writer.size() == member_count);
  CHECK(writer.read().size() == member_count);
}

TEST_CASE("a move drops nothing if its source has fewer cells than its header counts", "[paging]") {
  const RedisServer server;
  const Client client = connect(server.url());
  const auto fans = client.key<Set<std::string>>("fans");
  for (const char* member : {"ann", "bob", "cy"}) fans.insert(member);
  server.ask({"HDEL", "sk:{fans}", "cbob"});
  CHECK_THROWS_WITH(fans.split(2), Catch::Contains("2 of its 3 cells"));
  CHECK(server.ask({"HEXISTS", "sk:{fans}", "cann"}) == "1");
  CHECK(client.remove("fans"));
}

/// A cluster whose clients reach it through proxies, so that a fault can precede any SCAN.
class ProxiedCluster {
 public:
  static constexpr std::size_t kKeyCount = 12'000;

  explicit ProxiedCluster(std::size_t replicas_per_shard) : cluster(2, replicas_per_shard) {
    const Client writer = connect(cluster.url());
    for (std::size_t i = 0; i < kKeyCount; ++i) writer.key<Counter>(std::to_string(i)).add_async(1);
    writer.flush();
    for (const RedisServer& node : cluster.nodes) {
      const LossyProxy& proxy = proxies_.emplace_back(node.port, [this, &node](auto request) {
        const bool is_scan = request.find("\r\nSCAN\r\n") != std::string_view::npos;
        if (is_scan && &node == &cluster.nodes[0]) before_scan(++scan_count);
      });
      const std::string port = std::to_string(proxy.get_port());
      node.ask({"CONFIG", "SET", "cluster-announce-port", port});
      for (const RedisServer& other : cluster.nodes) {
        await("the announced port", [&] {
          return other.ask({"CLUSTER", "NODES"}).find(':' + port + '@') != std::string::npos;
        });
      }
    }
  }

  /// Migrates the slots of the keys numbered below 200, of those in the first half of the slots.
  void migrate_slots(std::size_t from, std::size_t to) {
    std::set<int> slots;
    for (int i = 0; i < 200; ++i) slots.insert(get_slot(std::to_string(i)));
    for (const int slot : slots) {
      if (slot < 8'192) cluster.migrate(slot, cluster.nodes[from], cluster.nodes[to], [] {});
    }
  }

  RedisCluster cluster;
  /// Takes the number of the SCAN that node 0 is about to get, from 1.
  std::function<void(int)> before_scan = [](int) {};
  std::atomic<int> scan_count = 0;

 private:
  std::deque<LossyProxy> proxies_;
};

TEST_CASE("list gives every key through a fault between two pages", "[paging]") {
  const std::string fault = GENERATE("migration", "migration and return", "failover", "restart");
  INFO(fault);
  ProxiedCluster proxied(fault == "failover" ? 1 : 0);
  std::deque<RedisServer>& nodes = proxied.cluster.nodes;
  proxied.before_scan = [&](int number) {
    if (number == 2 && fault.starts_with("migration")) proxied.migrate_slots(0, 1);
    if (number == 3 && fault == "migration and return") proxied.migrate_slots(1, 0);
    if (number == 2 && fault == "failover") nodes[0].kill();
    if (number == 2 && fault == "failover") nodes[2].ask({"CLUSTER", "FAILOVER", "TAKEOVER"});
    if (number == 2 && fault == "restart") restart(nodes[0]);
  };
  CHECK(connect(proxied.cluster.url()).list().size() == ProxiedCluster::kKeyCount);
  CHECK(proxied.scan_count >= 2);
}

TEST_CASE("list and repair find the keys of a slot that stays half migrated to a new node",
          "[paging]") {
  RedisCluster cluster(2, 0);
  const Client client = connect(cluster.url());
  const auto likes = client.key<Counter>("likes");
  likes.add(1);
  const RedisServer& source = cluster.at(likes.inspect()[0].node);
  // An interrupted deletion, which only a repair that finds the key can finish.
  const std::string directory = source.ask({"HGET", "sk:{likes}", "d"});
  source.ask({"HSET", "sk:{likes}", "d", directory + " < 0.0.0.1"});

  const RedisServer target({"--cluster-enabled", "yes"});
  target.ask({"CLUSTER", "MEET", "127.0.0.1", std::to_string(source.port),
              std::to_string(source.bus_port)});
  const std::string slot = std::to_string(get_slot("likes"));
  await("the new node", [&] {
    return target.ask({"CLUSTER", "INFO"}).find("cluster_state:ok") != std::string::npos &&
           target.ask({"CLUSTER", "SETSLOT", slot, "IMPORTING", source.ask({"CLUSTER", "MYID"})}) ==
               "OK" &&
           source.ask({"CLUSTER", "SETSLOT", slot, "MIGRATING", target.ask({"CLUSTER", "MYID"})}) ==
               "OK";
  });
  REQUIRE(source.ask({"MIGRATE", "127.0.0.1", std::to_string(target.port), "sk:{likes}", "0",
                      "10000"}) == "OK");
  CHECK(client.list().size() == 1);
  CHECK(client.repair().moves_finished == 1);
}

}  // namespace
}  // namespace splitkey::test
