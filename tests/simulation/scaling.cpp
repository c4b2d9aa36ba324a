// Simulates 1,000 clients writing one key on 100 partitions that each commit 1,000 times a second,
// and checks that N sub-keys give at least 80% of N partitions' worth.

#include <algorithm>
#include <iostream>

#include "keys/engine.hpp"
#include "simulation/faulty_link.hpp"
#include "splitkey/splitkey.hpp"
#include "stores/embedded/embedded_store.hpp"

namespace splitkey::simulation {
namespace {

constexpr std::size_t kPartitions = 100;
constexpr Micros kCommit{1'000};

/// Makes each write wait for its turn on its row's partition.
class Partitions : public FaultyLink {
 public:
  Partitions(World& world, detail::Store& store) : FaultyLink(world, store, {}), world_(world) {}

  std::vector<detail::Reply> run(std::span<const detail::Request> requests,
                                 Micros patience) override {
    Micros done = world_.now();
    for (const detail::Request& request : requests) {
      if (request.is_read()) continue;
      Micros& free = free_at_[node_of(request.row)];
      free = std::max(free, world_.now()) + kCommit;
      done = std::max(done, free);
    }
    world_.sleep(done - world_.now());
    return FaultyLink::run(requests, patience);
  }

  std::size_t count_nodes() override { return kPartitions; }
  std::string node_of(std::string_view row) override {
    return std::to_string(detail::hash_of(row) % kPartitions);
  }

 private:
  World& world_;
  std::map<std::string, Micros> free_at_;
};

double commits_a_second(std::size_t sub_keys) {
  World world(sub_keys);
  detail::EmbeddedStore store;
  const auto link = std::make_shared<Partitions>(world, store);
  const auto connect = [&] {
    return Client(std::make_shared<detail::Engine>(link, detail::Tuning{.flushers = 0}, link));
  };
  world.spawn([&] { connect().key<Counter>("likes").split(sub_keys); });
  world.run();

  // Each client first learns the sub-keys from the root, which takes that one partition a second.
  const Micros from = world.now() + std::chrono::milliseconds{1'200};
  const Micros until = from + std::chrono::milliseconds{500};
  int commits = 0;
  for (int client = 0; client < 1'000; ++client) {
    world.spawn([&] {
      const auto likes = connect().key<Counter>("likes");
      likes.add(1);
      world.sleep(std::max(from - std::chrono::milliseconds{100} - world.now(), Micros{0}));
      while (world.now() < until) {
        likes.add(1);
        commits += world.now() >= from && world.now() < until ? 1 : 0;
      }
    });
  }
  world.run();
  return 2.0 * commits;
}

}  // namespace
}  // namespace splitkey::simulation

int main() {
  bool scales = true;
  for (const std::size_t sub_keys : {1U, 10U, 100U}) {
    const double rate = splitkey::simulation::commits_a_second(sub_keys);
    const double share = rate / 1'000 / static_cast<double>(sub_keys);
    std::cout << "N = " << sub_keys << ": " << rate << " simulated commits a second, "
              << 100 * share << "% of N partitions\n";
    scales &= share >= 0.8;
  }
  return scales ? 0 : 1;
}
