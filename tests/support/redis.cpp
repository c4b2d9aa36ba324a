#include "support/redis.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <thread>

namespace splitkey::test {
namespace {

std::string text_of(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_INTEGER) return std::to_string(reply.integer);
  std::string text = reply.str != nullptr ? std::string(reply.str, reply.len) : "";
  for (std::size_t i = 0; i < reply.elements; ++i) text += text_of(*reply.element[i]) + '\n';
  return text;
}

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string get_server_program() {
  const char* program = std::getenv("SPLITKEY_REDIS_SERVER");  // NOLINT(concurrency-mt-unsafe)
  return program != nullptr ? program : "redis-server";
}

std::shared_ptr<redisContext> open_connection(int port) {
  return {redisConnect("127.0.0.1", port), redisFree};
}

// Returns null if no server listens on `port`.
std::shared_ptr<redisReply> send_command(int port, const Words& command) {
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  const auto context = open_connection(port);
  if (context->err != 0) return {};
  void* const reply =
      redisCommandArgv(context.get(), static_cast<int>(words.size()), words.data(), sizes.data());
  return {static_cast<redisReply*>(reply), freeReplyObject};
}

std::string run_command(int port, const Words& command) {
  const auto reply = send_command(port, command);
  return reply ? text_of(*reply) : "";
}

}  // namespace

// A replica acknowledges an offset only once it has loaded its copy and streams the primary's log.
void wait_until_replicating(const RedisServer& replica, const RedisServer& primary) {
  const std::string online = ",port=" + std::to_string(replica.port) + ",state=online";
  await("the replica", [&] {
    primary.ask({"PUBLISH", "advance-the-offset", ""});
    const std::string info = primary.ask({"INFO", "replication"});
    return has(info, online) && !has(info, online + ",offset=0,") &&
           has(replica.ask({"INFO", "replication"}), "master_link_status:up");
  });
}

RedisServer::RedisServer(const Words& options) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));  // hiredis writes to servers that were killed
  command_ = {get_server_program(),
              "--bind",
              "127.0.0.1",
              "--port",
              std::to_string(port),
              "--cluster-port",
              std::to_string(bus_port),
              "--dir",
              folder_.path(),
              "--save",
              "",
              "--appendonly",
              "yes",
              "--appendfsync",
              "always",
              "--repl-diskless-sync-delay",
              "0",
              "--repl-ping-replica-period",
              "1"};
  command_.insert(command_.end(), options.begin(), options.end());
  start();
}

void RedisServer::start() {
  process_.emplace(command_);
  await(command_.front(), [&] {
    const std::string answer = ask({"PING"});
    return answer == "PONG" || answer.starts_with("NOAUTH");
  });
}

std::shared_ptr<redisContext> RedisServer::connection() const { return open_connection(port); }

std::string RedisServer::ask(const Words& command) const { return run_command(port, command); }

Words RedisServer::list(const Words& command) const {
  const auto reply = send_command(port, command);
  Words words;
  for (std::size_t i = 0; reply && i < reply->elements; ++i)
    words.push_back(text_of(*reply->element[i]));
  return words;
}

double RedisServer::info(const std::string& field) const {
  const std::string all = ask({"INFO", "everything"});
  const std::size_t at = all.find('\n' + field);
  return at == std::string::npos ? 0 : std::stod(all.substr(at + field.size() + 2));
}

void RedisServer::replicate(const RedisServer& primary) const {
  ask({"REPLICAOF", "127.0.0.1", std::to_string(primary.port)});
  wait_until_replicating(*this, primary);
}

RedisSentinel::RedisSentinel(const RedisServer& primary) {
  const std::string configuration =
      directory_.write("sentinel.conf", "bind 127.0.0.1\nport " + std::to_string(port_) +
                                            "\nsentinel monitor main 127.0.0.1 " +
                                            std::to_string(primary.port) + " 1\n");
  process_.emplace(Words{get_server_program(), configuration, "--sentinel"});
  await("Sentinel to find a replica", [&] {
    return has(run_command(port_, {"SENTINEL", "REPLICAS", "main"}), "master-link-status\nok");
  });
}

void RedisSentinel::fail_over() const {
  const Words get_primary{"SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main"};
  const std::string old_primary = run_command(port_, get_primary);
  await("a failover", [&] { return run_command(port_, {"SENTINEL", "FAILOVER", "main"}) == "OK"; });
  await("the promotion", [&] { return run_command(port_, get_primary) != old_primary; });
}

RedisCluster::RedisCluster(std::size_t shards, std::size_t replicas_per_shard,
                           const Words& options) {
  Words node_options{"--cluster-enabled", "yes", "--cluster-node-timeout", "2000"};
  node_options.insert(node_options.end(), options.begin(), options.end());
  for (std::size_t i = 0; i < shards * (1 + replicas_per_shard); ++i) {
    RedisServer& node = nodes.emplace_back(node_options);
    node.ask({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(i + 1)});
    if (i < shards) {
      node.ask({"CLUSTER", "ADDSLOTSRANGE", std::to_string(16'384 * i / shards),
                std::to_string(16'384 * (i + 1) / shards - 1)});
    }
    for (std::size_t j = 0; j < i; ++j) {
      node.ask({"CLUSTER", "MEET", "127.0.0.1", std::to_string(nodes[j].port),
                std::to_string(nodes[j].bus_port)});
    }
  }
  for (std::size_t i = shards; i < nodes.size(); ++i) {
    const std::string primary = nodes[i % shards].ask({"CLUSTER", "MYID"});
    await("a primary", [&] { return nodes[i].ask({"CLUSTER", "REPLICATE", primary}) == "OK"; });
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    await("the cluster", [&] {
      const std::string known = nodes[i].ask({"CLUSTER", "NODES"});
      std::size_t replicas = 0;
      for (std::size_t at = 0; (at = known.find("slave ", at + 1)) != std::string::npos;)
        ++replicas;
      return has(nodes[i].ask({"CLUSTER", "INFO"}), "cluster_state:ok") &&
             replicas == nodes.size() - shards;
    });
    if (i >= shards) wait_until_replicating(nodes[i], nodes[i % shards]);
  }
}

RedisServer& RedisCluster::at(const std::string& address) {
  const auto node = std::ranges::find(nodes, address, &RedisServer::address);
  if (node == nodes.end()) throw std::runtime_error("no node is at " + address);
  return *node;
}

void RedisCluster::migrate(int slot, RedisServer& from, RedisServer& to,
                           const std::function<void()>& meanwhile) {
  const std::string number = std::to_string(slot);
  const std::string target = to.ask({"CLUSTER", "MYID"});
  const auto order = [&](const RedisServer& node, const Words& command) {
    if (const std::string answer = node.ask(command); answer != "OK")
      throw std::runtime_error(answer);
  };
  order(to, {"CLUSTER", "SETSLOT", number, "IMPORTING", from.ask({"CLUSTER", "MYID"})});
  order(from, {"CLUSTER", "SETSLOT", number, "MIGRATING", target});
  meanwhile();
  std::istringstream keys(from.ask({"CLUSTER", "GETKEYSINSLOT", number, "1000"}));
  for (std::string key; std::getline(keys, key); meanwhile()) {
    order(from, {"MIGRATE", "127.0.0.1", std::to_string(to.port), key, "0", "10000"});
  }
  order(to, {"CLUSTER", "SETSLOT", number, "NODE", target});
  for (const RedisServer& node : nodes) node.ask({"CLUSTER", "SETSLOT", number, "NODE", target});
}

}  // namespace splitkey::test
