// Push, pull and the hybrid on one graph, over the memory store.
//
// 2,000 active accounts each follow 100 of them, chosen with weight 1 / rank. Dormant accounts
// bring the followers of rank r up to 1,000,000 / r^2.

#include <fmt/format.h>

#include <limits>
#include <random>
#include <set>

#include "keys/engine.hpp"
#include "splitkey/recipes/timelines.hpp"
#include "stores/embedded/embedded_store.hpp"
#include "support/comparison.hpp"

namespace splitkey::bench {
namespace {

constexpr std::size_t kActive = 2'000;
constexpr double kReadsPerPost = 10;

class CountingStore : public detail::EmbeddedStore {
 public:
  std::vector<detail::Reply> run(std::span<const detail::Request> batch,
                                 detail::Micros timeout) override {
    requests += batch.size();
    return EmbeddedStore::run(batch, timeout);
  }

  std::atomic<std::size_t> requests = 0;
};

/// Numbers of store requests.
struct Costs {
  double celebrity_post;
  double post;  // the mean over all active accounts
  double read;

  [[nodiscard]] double total() const { return post + kReadsPerPost * read; }
};

std::string make_account_name(std::size_t rank) { return std::to_string(rank); }

void build_graph(const Timelines& timelines) {
  std::mt19937_64 random(6);
  std::vector<double> weights(kActive);
  for (std::size_t i = 0; i < kActive; ++i) weights[i] = 1.0 / static_cast<double>(i + 1);
  std::discrete_distribution<std::size_t> popular(weights.begin(), weights.end());
  std::vector<std::size_t> followers(kActive);
  for (std::size_t reader = 0; reader < kActive; ++reader) {
    for (std::set<std::size_t> authors; authors.size() < 100;) {
      const std::size_t author = popular(random);
      if (!authors.insert(author).second) continue;
      timelines.follow(make_account_name(reader), make_account_name(author));
      ++followers[author];
    }
  }
  for (std::size_t author = 0; author < kActive; ++author) {
    for (std::size_t i = followers[author]; i < 1'000'000 / ((author + 1) * (author + 1)); ++i)
      timelines.follow(make_account_name(kActive + i), make_account_name(author));
  }
}

Costs measure_costs(std::size_t threshold) {
  const auto store = std::make_shared<CountingStore>();
  const Timelines timelines(Client(std::make_shared<detail::Engine>(store, detail::Tuning{})),
                            threshold);
  build_graph(timelines);
  const auto measure_mean = [&](std::size_t count, const auto& run) {
    const std::size_t before = store->requests;
    for (std::size_t account = count; account-- > 0;) run(make_account_name(account));
    return static_cast<double>(store->requests - before) / static_cast<double>(count);
  };
  const auto post = [&](const std::string& author) { timelines.post(Post::now(author, "hello")); };
  const auto read = [&](const std::string& reader) {
    if (timelines.timeline(reader, 20).posts.size() != 20) throw Error("a timeline is short");
  };
  return {measure_mean(1, post), measure_mean(kActive, post), measure_mean(kActive, read)};
}

Metric compare_strategies() {
  const Costs push = measure_costs(std::numeric_limits<std::size_t>::max());
  const Costs pull = measure_costs(0);
  const Costs hybrid = measure_costs(10'000);
  const double share = hybrid.total() / std::min(push.total(), pull.total());
  return {fmt::format("push {:.0f}, pull {:.0f}, hybrid {:.0f} ({:.2f} of the better one). The "
                      "celebrity's post: push {:.0f}, hybrid {:.0f}",
                      push.total(), pull.total(), hybrid.total(), share, push.celebrity_post,
                      hybrid.celebrity_post),
          "at most 0.5", share <= 0.5};
}

}  // namespace

void register_timeline_benchmarks() {
  register_metric("timelines: store requests for one post and 10 pages", compare_strategies);
}

}  // namespace splitkey::bench
