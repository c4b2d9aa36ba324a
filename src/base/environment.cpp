#include "base/environment.hpp"

#include <ctime>
#include <random>
#include <thread>

#include "base/entropy.hpp"

namespace splitkey::detail {

Micros Environment::elapsed() {
  return std::chrono::duration_cast<Micros>(std::chrono::steady_clock::now().time_since_epoch());
}

// The coarse clock is five times cheaper, and lags by a tick; it serves unless the call is close.
bool Environment::is_within(Micros moment, Micros span) {
  constexpr std::chrono::milliseconds kMostLag{100};
  timespec coarse{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
  const Micros about = std::chrono::seconds{coarse.tv_sec} + Micros{coarse.tv_nsec / 1'000};
  return about + kMostLag - moment <= span || elapsed() - moment <= span;
}

Environment& get_system_environment() {
  // Never destroyed, so that a global client can finish its writes at exit.
  static auto* const kEnvironment = new Environment();
  return *kEnvironment;
}

bool& on_background_thread() {
  thread_local bool is_ours = false;
  return is_ours;
}

Micros Environment::wall_clock() {
  return std::chrono::duration_cast<Micros>(std::chrono::system_clock::now().time_since_epoch());
}

void Environment::sleep(Micros duration) { std::this_thread::sleep_for(duration); }

std::uint64_t Environment::random() {
  thread_local std::mt19937_64 generator(entropy());
  return generator();
}

std::uint64_t Environment::entropy() { return draw_random_id(); }

}  // namespace splitkey::detail
