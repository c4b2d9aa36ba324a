#pragma once

#include <ucontext.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "base/environment.hpp"

namespace splitkey::simulation {

using detail::Micros;

/// Simulated time, with clients that take turns on one thread. All chance comes from one seed.
class World {
 public:
  explicit World(std::uint64_t seed) : random(seed) {}

  [[nodiscard]] Micros now() const { return now_; }
  /// A number that rises with each call, to order the ends of operations.
  std::uint64_t tick() { return ++ticks_; }

  std::uint64_t below(std::uint64_t bound) { return random() % bound; }
  bool chance(unsigned percent) { return below(100) < percent; }

  void after(Micros delay, std::function<void()> event) {
    events_.emplace(now_ + delay, std::move(event));
  }
  /// Starts a client, which must not throw.
  void spawn(std::function<void()> client);
  /// Lets the others run, from within a client.
  void sleep(Micros duration);
  /// Runs until nothing is left to happen.
  void run();

  std::mt19937_64 random;

 private:
  struct Fiber {
    std::function<void()> body;
    std::unique_ptr<char[]> stack;
    ucontext_t context;
  };

  void resume(Fiber* fiber, Micros delay);

  Micros now_{0};
  std::uint64_t ticks_ = 0;
  std::multimap<Micros, std::function<void()>> events_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  Fiber* running_ = nullptr;
  ucontext_t scheduler_{};
};

}  // namespace splitkey::simulation
