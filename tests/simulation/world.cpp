#include "simulation/world.hpp"

#include <stdexcept>

namespace splitkey::simulation {
namespace {

const std::function<void()>* starting = nullptr;

}  // namespace

void World::spawn(std::function<void()> client) {
  constexpr std::size_t kStack = 120 << 10;
  Fiber* const fiber = fibers_.emplace_back(std::make_unique<Fiber>()).get();
  fiber->body = std::move(client);
  fiber->stack = std::make_unique_for_overwrite<char[]>(kStack);
  getcontext(&fiber->context);
  fiber->context.uc_stack.ss_sp = fiber->stack.get();
  fiber->context.uc_stack.ss_size = kStack;
  fiber->context.uc_link = &scheduler_;
  makecontext(&fiber->context, [] { (*starting)(); }, 0);
  resume(fiber, Micros{0});
}

void World::resume(Fiber* fiber, Micros delay) {
  after(delay, [this, fiber] {
    running_ = fiber;
    starting = &fiber->body;
    swapcontext(&scheduler_, &fiber->context);
  });
}

void World::sleep(Micros duration) {
  Fiber* const self = running_;
  resume(self, duration);
  swapcontext(&self->context, &scheduler_);
}

void World::run() {
  constexpr int kMostEvents = 1'000'000;
  for (int count = 0; !events_.empty(); ++count) {
    if (count == kMostEvents) throw std::logic_error("the clients never finish");
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
  }
}

}  // namespace splitkey::simulation
