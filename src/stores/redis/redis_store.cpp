#include "stores/redis/redis_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "splitkey/algebra/quote.hpp"
#include "stores/redis/key_scan.hpp"
#include "stores/redis/row_commands.hpp"

namespace splitkey::detail::redis {
namespace {

constexpr int kMostRedirections = 5;

// What an error that a server gave, by its first word, says of the request.
Status status_of(std::string_view code) {
  constexpr std::array kPassing{"ASK",   "BUSY",       "CLUSTERDOWN", "LOADING",  "MASTERDOWN",
                                "MOVED", "NOREPLICAS", "NOSCRIPT",    "READONLY", "TRYAGAIN"};
  constexpr std::array kLasting{"MISCONF", "NOAUTH", "NOPERM", "OOM", "WRONGTYPE"};
  if (std::ranges::count(kPassing, code) > 0) return Status::unsent;
  return std::ranges::count(kLasting, code) > 0 ? Status::failed : Status::stranded;
}

// A node that refuses connections after the client has connected is restarting or failing over.
Reply make_unsent_reply(Status status, const std::string& error) {
  return Reply::unanswered(status == Status::unreachable ? Status::unsent : status, error);
}

}  // namespace

/// One `run`: a pipeline to each node, and again for what the nodes send elsewhere.
class RedisStore::Call {
 public:
  Call(RedisStore& store, std::span<const Request> requests, Clock::time_point deadline)
      : store_(store), requests_(requests), deadline_(deadline), replies_(requests.size()) {}

  std::vector<Reply> run() && {
    std::vector<Errand> errands(requests_.size());
    for (std::size_t i = 0; i < errands.size(); ++i) errands[i].request = i;
    for (int round = 0; !errands.empty() && round <= kMostRedirections; ++round) {
      route(errands);
      pipelines_.clear();
      for (const Address& node : std::exchange(lacking_script_, {}))
        pipelines_[node].add(load_script());
      for (Errand& errand : errands) send(errand);
      const auto wait_timeout = std::min<std::chrono::milliseconds>(
          store_.settings_.reply_timeout / 2, std::chrono::seconds{1});
      for (const auto& [node, policy] : policies_) {
        if (policy.replica_count == 0) continue;
        pipelines_[node].add(
            Command{"WAIT"}.add_numbers(policy.replica_count, wait_timeout.count() + 1));
      }
      if (!errands.empty()) store_.network_.exchange(pipelines_, deadline_);
      std::vector<Errand> again;
      for (Errand& errand : errands) {
        if (!receive(errand)) again.push_back(std::move(errand));
      }
      errands = std::move(again);
    }
    return std::move(replies_);
  }

 private:
  struct Errand {
    std::size_t request = 0;
    Address node;  // empty until it is routed or redirected
    bool asking = false;
    std::size_t answer = 0;
  };

  // Chooses each request's node. Replies to, and removes, the requests that must not be sent.
  void route(std::vector<Errand>& errands) {
    routing_ = store_.topology_.get_routing(deadline_);
    std::set<Address> written_nodes;
    for (Errand& errand : errands) {
      const Request& request = requests_[errand.request];
      if (errand.node.empty()) errand.node = routing_.map->get_primary(request.row);
      if (request.needs_durability() && routing_.status == Status::done)
        written_nodes.insert(errand.node);
    }
    policies_ = store_.durability_.get_policies(written_nodes, deadline_);
    std::erase_if(errands, [&](const Errand& errand) {
      Reply& reply = replies_[errand.request];
      if (routing_.status != Status::done) {
        reply = make_unsent_reply(routing_.status, routing_.error);
        return true;
      }
      if (!requests_[errand.request].needs_durability()) return false;
      const WritePolicy& policy = policies_.at(errand.node);
      if (policy.status == Status::done) return false;
      reply = make_unsent_reply(policy.status, policy.error);
      store_.topology_.doubt();
      return true;
    });
  }

  void send(Errand& errand) {
    const Request& request = requests_[errand.request];
    Pipeline& pipeline = pipelines_[errand.node];
    const bool waits = request.needs_durability() && policies_.at(errand.node).replica_count > 0;
    if (errand.asking) pipeline.add({"ASKING"});
    errand.answer = pipeline.add(command_for(request, store_.settings_.space, waits));
  }

  // Returns false if the request is to be sent again at once.
  bool receive(Errand& errand) {
    const Pipeline& pipeline = pipelines_.at(errand.node);
    const Request& request = requests_[errand.request];
    Reply& reply = replies_[errand.request];
    if (errand.answer >= pipeline.answers.size()) {
      reply = make_unsent_reply(pipeline.error_status, pipeline.error);
      if (pipeline.sent)
        reply.status = worth_retrying(reply.status) ? Status::lost : Status::stranded;
    } else if (const redisReply& answer = *pipeline.answers[errand.answer]; is_error(answer)) {
      if (redirect(errand, text_of(answer))) return false;
    } else if (std::optional<Reply> failure = !request.needs_durability()
                                                  ? std::nullopt
                                                  : check_replication(errand.node, pipeline)) {
      reply = *std::move(failure);
    } else {
      reply = reply_from(request, answer);
    }
    if (reply.answered()) return true;
    store_.topology_.doubt();
    store_.durability_.invalidate_policy(errand.node);
    return true;
  }

  // Returns the reply to the pipeline's writes if the replicas may lack them. WAIT reports a
  // timeout as a count that is too low, not as an error.
  [[nodiscard]] std::optional<Reply> check_replication(const Address& node,
                                                       const Pipeline& pipeline) const {
    const WritePolicy& policy = policies_.at(node);
    if (policy.replica_count == 0) return std::nullopt;
    if (!pipeline.error.empty()) return Reply::unanswered(Status::lost, pipeline.error);
    const redisReply& acknowledgements = *pipeline.answers.back();
    if (std::cmp_greater_equal(acknowledgements.integer, policy.replica_count)) return std::nullopt;
    if (policy.is_best_effort) {
      if (!is_error(acknowledgements)) store_.durability_.invalidate_policy(node);
      return std::nullopt;
    }
    return Reply::unanswered(
        Status::lost,
        is_error(acknowledgements)
            ? printable(node) + " answered WAIT with: " + printable(text_of(acknowledgements))
            : fmt::format("only {} of the {} replicas of {} acknowledged the write",
                          acknowledgements.integer, policy.replica_count, printable(node)));
  }

  bool redirect(Errand& errand, std::string_view error) {
    const std::string message = printable(errand.node) + " answered: " + printable(error);
    const std::string_view code = cut(error, ' ');
    replies_[errand.request] = Reply::unanswered(status_of(code), message);
    if (code == "NOSCRIPT") {
      lacking_script_.insert(errand.node);
      return true;
    }
    if (code != "MOVED" && code != "ASK") return false;
    cut(error, ' ');
    errand.node = host_of(Address(error)).empty() ? host_of(errand.node).append(error)
                                                  : routing_.map->name_of(Address(error));
    errand.asking = code == "ASK";
    if (!errand.asking) store_.topology_.doubt();
    return true;
  }

  RedisStore& store_;
  std::span<const Request> requests_;
  Clock::time_point deadline_;
  std::vector<Reply> replies_;
  Routing routing_;
  std::map<Address, WritePolicy> policies_;
  Pipelines pipelines_;
  std::set<Address> lacking_script_;
};

RedisStore::RedisStore(Settings settings, std::chrono::milliseconds timeout)
    : settings_(std::move(settings)),
      timeout_(timeout),
      network_(settings_),
      durability_(settings_, network_),
      topology_(settings_, network_, durability_, timeout) {}

std::vector<Reply> RedisStore::run(std::span<const Request> requests,
                                   std::chrono::microseconds patience) {
  return Call(*this, requests, Clock::now() + patience).run();
}

std::vector<std::string> RedisStore::scan(std::string_view prefix) {
  std::vector<std::string> names =
      scan_keys(network_, topology_, settings_, key_of(settings_.space, prefix), timeout_);
  for (std::string& name : names) name.erase(0, settings_.space.size() + 1);
  return names;
}

std::size_t RedisStore::count_nodes() {
  topology_.doubt(true);
  return topology_.get_routing(Clock::now() + timeout_).map->get_shard_count();
}

// A namespace has no braces, so a row's slot is that of its own name.
std::string RedisStore::node_of(std::string_view row) {
  return topology_.known()->get_primary(row);
}

}  // namespace splitkey::detail::redis
