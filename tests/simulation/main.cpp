// Drives the real keys layer over the memory store, through lost and late messages, pauses, invalid
// cursors, wrong clocks and crashes. Checks that every acknowledged write counts exactly once, and
// that a read sees every write acknowledged before it began. A seed always gives the same run.
//
//     simulation_tests FIRST_SEED COUNT

#include <array>
#include <iostream>
#include <string>

#include "keys/engine.hpp"
#include "keys/repair.hpp"
#include "simulation/faulty_link.hpp"
#include "simulation/workloads.hpp"
#include "stores/embedded/embedded_store.hpp"

namespace splitkey::simulation {
namespace {

class Run {
 public:
  explicit Run(std::uint64_t seed) : world_(seed), workload_(workload_for(seed)) {
    tuning_.timeout = std::chrono::milliseconds{world_.chance(20) ? 10 : 2'000};
    tuning_.patience_with_moves = Micros(world_.below(5'000));
    tuning_.most_members = world_.chance(30) ? 4 : 1'000;
    tuning_.cells_a_move = 1 + world_.below(8);
    tuning_.cells_a_page = 1 + world_.below(4);
    tuning_.most_marks = world_.chance(40) ? 1 + world_.below(2) : 1'000;
    tuning_.flushers = 0;
  }

  /// Returns what went wrong, if anything.
  std::string go() {
    const auto roughness = static_cast<unsigned>(world_.below(4));
    const bool deleting = world_.chance(40);
    for (std::uint64_t left = 2 + world_.below(4); left > 0; --left) {
      Faults faults{4 * roughness, 3 * roughness, 2 * roughness, 5 * roughness};
      if (world_.chance(20))
        faults.skew = std::chrono::minutes{static_cast<int>(world_.below(20)) - 10};
      if (world_.chance(30)) faults.crash_at = world_.below(40);
      world_.spawn([this, faults, deleting] { act(engine_with(faults), deleting); });
    }
    attempt([&] { world_.run(); });
    if (!failure_.empty()) return failure_;

    tuning_.timeout = std::chrono::seconds{30};
    world_.spawn([this] { attempt([&] { settle(engine_with({})); }); });
    attempt([&] { world_.run(); });
    return failure_;
  }

 private:
  std::unique_ptr<Workload> workload_for(std::uint64_t seed) {
    switch (seed % 5) {
      case 0:
        return std::make_unique<Counting<Counter>>(world_);
      case 1:
        return std::make_unique<Counting<std::tuple<Counter>>>(world_);
      case 2:
        return std::make_unique<Following>(world_);
      case 3:
        return std::make_unique<Commenting>(world_);
      default:
        return std::make_unique<Selling>(world_);
    }
  }

  std::shared_ptr<detail::Engine> engine_with(const Faults& faults) {
    const auto link = std::make_shared<FaultyLink>(world_, store_, faults);
    return std::make_shared<detail::Engine>(link, tuning_, link);
  }

  // Any error is a failure, but for a store that did not answer, where that is allowed.
  template <class Action>
  void attempt(Action action, bool may_go_unanswered = false) {
    try {
      action();
    } catch (const std::exception& error) {
      const std::string what = error.what();
      const auto says = [&](const char* words) { return what.find(words) != std::string::npos; };
      const bool unanswered = says("no answer") || says("timed out") || says("no longer remembers");
      if (failure_.empty() && !(may_go_unanswered && unanswered)) failure_ = what;
    }
  }

  void act(const std::shared_ptr<detail::Engine>& engine, bool deleting) {
    const Client client(engine);
    for (int step = 0; step < 8 && failure_.empty(); ++step) {
      dynamic_cast<FaultyLink&>(*engine->session.store).end_call();
      world_.sleep(Micros(world_.below(world_.chance(10) ? 30'000 : 1'000)));
      const std::uint64_t choice = world_.below(20);
      attempt(
          [&] {
            if (choice < 9) return workload_->write(client);
            if (choice < 14) return workload_->read(client);
            if (choice < 18)
              return workload_->split(client, 1 + world_.below(world_.chance(50) ? 2 : 6));
            deleting&& choice == 18 ? workload_->remove(client)
                                    : static_cast<void>(client.repair());
          },
          true);
    }
  }

  // With the faults over, a read must work before any repair, and after it nothing may be left.
  void settle(const std::shared_ptr<detail::Engine>& engine) {
    const Client client(engine);
    workload_->read(client);
    client.repair();
    workload_->write(client);
    workload_->finish(client);
    const detail::DirectoryPtr directory = engine->session.read_directory(kKey);
    require(directory->move.empty(), "a move is left after repair");
    detail::for_each_row(engine->session, {}, [&](detail::NamedRow& named, detail::Header& header) {
      named.row.generation = header.generation;
      require(header.cells == 0 || directory->lists(named.row), "cells are left after repair");
    });
  }

  World world_;
  detail::EmbeddedStore store_;
  detail::Tuning tuning_;
  std::unique_ptr<Workload> workload_;
  std::string failure_;
};

}  // namespace
}  // namespace splitkey::simulation

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: simulation_tests FIRST_SEED COUNT\n";
    return 2;
  }
  const std::uint64_t first = std::stoull(argv[1]);
  const std::uint64_t count = std::stoull(argv[2]);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const std::string failure = splitkey::simulation::Run(seed).go();
    if (failure.empty()) continue;
    std::cout << "seed " << seed << ": " << failure << '\n';
    return 1;
  }
  std::cout << "the promises held for " << count << " seeds from " << first << '\n';
}
