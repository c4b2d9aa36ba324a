// A plain monoid made mergeable by Partials: the mean and variance of latencies.

#include <cstdint>
#include <iostream>
#include <splitkey/algebra/laws.hpp>
#include <splitkey/types.hpp>
#include <vector>

// Integers, because adding doubles is not associative.
struct Moments {
  std::int64_t count = 0;
  std::int64_t sum = 0;
  std::int64_t squares = 0;

  static Moments of(std::int64_t sample) { return {1, sample, sample * sample}; }

  void combine(const Moments& other) {
    count += other.count;
    sum += other.sum;
    squares += other.squares;
  }
  friend bool operator==(const Moments&, const Moments&) = default;
};

int main() {
  using namespace splitkey;
  using Latencies = Partials<Moments>;

  const LawReport laws = check_laws<Latencies>([](Latencies& state, Lane lane, Draw draw) {
    state.add(lane, Moments::of(static_cast<std::int64_t>(draw.bits % 1'000)));
  });
  std::cout << laws << '\n';

  Latencies east;
  Latencies west;
  for (const std::int64_t ms : {2, 4, 4, 4}) east.add(Lane{0}, Moments::of(ms));
  for (const std::int64_t ms : {5, 5, 7, 9}) west.add(Lane{1}, Moments::of(ms));

  // A snapshot that arrives twice counts once.
  const Moments all = merge_all(std::vector{east, west, east}).value();
  const std::int64_t mean = all.sum / all.count;
  const std::int64_t variance = all.squares / all.count - mean * mean;
  std::cout << all.count << " samples, mean " << mean << ", variance " << variance << '\n';
  return laws && all == Moments{8, 40, 232} ? 0 : 1;
}
