#include <fmt/format.h>

#include <chrono>
#include <memory>

#include "routing/heat.hpp"
#include "splitkey/splitkey.hpp"
#include "support/comparison.hpp"
#include "support/inputs.hpp"
#include "support/redis_fixture.hpp"

namespace splitkey::bench {
namespace {

template <class Run>
double measure_nanoseconds(std::uint64_t call_count, Run run) {
  const auto start = std::chrono::steady_clock::now();
  for (std::uint64_t i = 0; i < call_count; ++i) benchmark::DoNotOptimize(run(i));
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         static_cast<double>(call_count);
}

Metric measure_sketch_update() {
  constexpr std::size_t kRowCount = 1 << 20;
  std::vector<std::uint64_t> rows(kRowCount);
  std::ranges::generate(rows, Random(23));
  const auto sketch = std::make_unique<detail::HeatSketch>();
  const double time = measure_nanoseconds(
      50'000'000, [&](std::uint64_t i) { return sketch->observe(rows[i % kRowCount], i, i); });
  return {fmt::format("{:.1f} ns", time), "at most 5 ns", time <= 5};
}

Metric measure_cache_hit() {
  const test::RedisServer server;
  const auto likes = connect(server.url()).key<Counter>("likes");
  likes.split(8);
  for (int i = 0; i < 8; ++i) likes.add(1);
  const double time = measure_nanoseconds(
      10'000'000, [&](std::uint64_t) { return likes.read(std::chrono::seconds{10}).value(); });
  return {fmt::format("{:.0f} ns", time), "at most 50 ns", time <= 50};
}

Comparison compare_detection_overhead() {
  constexpr int kAddCount = 20'000;
  const auto cluster = std::make_shared<test::RedisCluster>(8, 0, test::make_stock_options());
  const auto random = std::make_shared<Random>(24);
  const auto make_traffic = [&](const char* options) {
    return make_body([cluster, random, client = connect(cluster->url() + kRelaxed + options)](
                         std::size_t iteration) {
      for (int i = 0; i < kAddCount; ++i)
        client.key<Counter>(std::to_string((*random)() % 1'000'000)).add_async(1);
      client.flush();
      check_result(client.metrics().moves == 0);
      return iteration;
    });
  };
  return {{{"splitkey", make_traffic(""), kAddCount}},
          {{"`?hot=off`", make_traffic("&hot=off"), kAddCount}}};
}

}  // namespace

void register_heat_benchmarks() {
  register_comparison("Redis: hot-key detection, with even traffic on 8 nodes", 0.97,
                      compare_detection_overhead);
  register_metric("one update of the hot-key sketch, among 1M keys", measure_sketch_update);
  register_metric("one cache hit on a counter, with `value()`", measure_cache_hit);
}

}  // namespace splitkey::bench
