#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace splitkey::bench {

using Body = std::function<void(benchmark::State&)>;

/// A body that times `run(iteration)`, and keeps its result from being optimized away.
template <class Run>
Body make_body(Run run) {
  return [run = std::move(run)](benchmark::State& state) mutable {
    std::size_t iteration = 0;
    for ([[maybe_unused]] const auto unused : state) {
      auto result = run(iteration++);
      benchmark::DoNotOptimize(result);
    }
  };
}

/// A body that times `run(input)` on a new `make_input()`, but not making or destroying that.
template <class MakeInput, class Run>
Body make_body_with_setup(const MakeInput& make_input, const Run& run) {
  return [=](benchmark::State& state) {
    decltype(make_input()) input{};
    for ([[maybe_unused]] const auto unused : state) {
      state.PauseTiming();
      input = make_input();
      state.ResumeTiming();
      run(input);
      benchmark::DoNotOptimize(input);
    }
  };
}

struct Implementation {
  std::string name;
  Body body;
  double element_count;  ///< in one iteration
};

/// One job on one input. Its ratio is the fastest baseline's time over the slowest candidate's.
struct Comparison {
  std::vector<Implementation> candidates;
  std::vector<Implementation> baselines;
};

using MakeComparison = std::function<Comparison()>;

/// Adds a row to the table: the comparison with the lowest ratio. Inputs live only while it runs.
void register_comparison(std::string name, double target_ratio,
                         std::vector<MakeComparison> comparisons);
void register_comparison(std::string name, double target_ratio, MakeComparison comparison);

/// A measurement that is not a ratio of times.
struct Metric {
  std::string result;
  std::string target = {};
  bool is_target_met = true;
};

void register_metric(std::string name, std::function<Metric()> measure);

/// Throws unless `is_equal`. Every comparison checks its result against its baselines'.
void check_result(bool is_equal);

/// 1000000 as "1M".
std::string format_count(std::size_t count);

void register_id_benchmarks();
void register_text_benchmarks();
void register_set_benchmarks();
void register_counter_benchmarks();
void register_composite_benchmarks();
void register_distinct_benchmarks();
void register_operation_benchmarks();
void register_scaling_benchmarks();
void register_rocksdb_benchmarks();
void register_redis_benchmarks();
void register_heat_benchmarks();
void register_dynamodb_benchmarks();
void register_timeline_benchmarks();
void register_program_benchmarks();

}  // namespace splitkey::bench
