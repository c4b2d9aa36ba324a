// Runs each benchmark whose name matches a pattern, and prints the results as Markdown tables.
//
//     splitkey_bench [--avx2] [--check] [--verbose] [PATTERN]
//
// --avx2 disables wider vectors, --check fails if a target is missed, and --verbose prints the time
// of every implementation on standard error.

#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <limits>
#include <map>
#include <regex>
#include <span>
#include <stdexcept>

#include "support/comparison.hpp"

namespace splitkey::bench {
namespace {

constexpr int kRepetitionCount = 5;

struct Row {
  std::string name;
  double target_ratio;
  std::vector<MakeComparison> comparisons;
};

struct Registry {
  std::vector<Row> rows;
  std::vector<std::pair<std::string, std::function<Metric()>>> metrics;
};

Registry& get_registry() {
  static Registry registry;
  return registry;
}

class TimeCollector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs)
      times_[run.run_name.function_name].push_back(run.GetAdjustedRealTime());
  }

  /// The median, in nanoseconds per element.
  double get_time(const Implementation& implementation) {
    std::vector<double>& times = times_.at(implementation.name);
    std::ranges::sort(times);
    return times[times.size() / 2] / implementation.element_count;
  }

 private:
  std::map<std::string, std::vector<double>> times_;
};

struct Result {
  double candidate_time = 0;
  double baseline_time = std::numeric_limits<double>::infinity();
  std::string baseline_name;

  [[nodiscard]] double get_ratio() const { return baseline_time / candidate_time; }
};

std::string format_time(double time) {
  return time < 100 ? fmt::format("{:.3g}", time) : fmt::format("{:.0f}", time);
}

// The implementations alternate, so that noise affects all of them equally.
Result run_comparison(const Comparison& comparison, bool is_verbose) {
  for (const auto* group : {&comparison.candidates, &comparison.baselines}) {
    for (const Implementation& implementation : *group)
      benchmark::RegisterBenchmark(implementation.name.c_str(), implementation.body)
          ->MinTime(0.015)
          ->UseRealTime();
  }
  TimeCollector collector;
  for (int i = 0; i < kRepetitionCount; ++i) benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();

  const auto get_time = [&](const Implementation& implementation) {
    const double time = collector.get_time(implementation);
    if (is_verbose) fmt::print(stderr, "    {:>8}  {}\n", format_time(time), implementation.name);
    return time;
  };
  Result result;
  for (const Implementation& candidate : comparison.candidates)
    result.candidate_time = std::max(result.candidate_time, get_time(candidate));
  for (const Implementation& baseline : comparison.baselines) {
    if (const double time = get_time(baseline); time < result.baseline_time)
      result = {result.candidate_time, time, baseline.name};
  }
  return result;
}

/// Returns whether the target is met.
bool print_row(const Row& row, bool is_verbose) {
  Result worst;
  for (const MakeComparison& make_comparison : row.comparisons) {
    Result result = run_comparison(make_comparison(), is_verbose);
    if (result.get_ratio() < worst.get_ratio()) worst = std::move(result);
  }
  const bool is_met = worst.get_ratio() >= row.target_ratio;
  fmt::print("| {0} | {1} | {2} | {3}{4:.2f}{3} | {5:.2g} |\n", row.name,
             format_time(worst.candidate_time), worst.baseline_name, is_met ? "" : "**",
             worst.get_ratio(), row.target_ratio);
  static_cast<void>(std::fflush(stdout));
  return is_met;
}

/// Returns the number of missed targets.
int print_tables(const std::regex& pattern, bool is_verbose) {
  fmt::print(
      "Vector target: {}. Times are in ns per element. Bold marks a missed target.\n\n"
      "| work | time | fastest baseline | ratio | target |\n|---|--:|---|--:|--:|\n",
      hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()));
  int miss_count = 0;
  for (const Row& row : get_registry().rows) {
    if (std::regex_search(row.name, pattern)) miss_count += print_row(row, is_verbose) ? 0 : 1;
  }
  const char* header = "\n| measure | result | target |\n|---|---|---|\n";
  for (const auto& [name, measure] : get_registry().metrics) {
    if (!std::regex_search(name, pattern)) continue;
    const Metric metric = measure();
    miss_count += metric.is_target_met ? 0 : 1;
    fmt::print("{0}| {1} | {2}{3}{2} | {4} |\n", std::exchange(header, ""), name,
               metric.is_target_met ? "" : "**", metric.result, metric.target);
    static_cast<void>(std::fflush(stdout));
  }
  fmt::print("\nTargets missed: {}\n", miss_count);
  return miss_count;
}

}  // namespace

void register_comparison(std::string name, double target_ratio,
                         std::vector<MakeComparison> comparisons) {
  get_registry().rows.push_back({std::move(name), target_ratio, std::move(comparisons)});
}

void register_comparison(std::string name, double target_ratio, MakeComparison comparison) {
  register_comparison(std::move(name), target_ratio, std::vector{std::move(comparison)});
}

void register_metric(std::string name, std::function<Metric()> measure) {
  get_registry().metrics.emplace_back(std::move(name), std::move(measure));
}

void check_result(bool is_equal) {
  if (!is_equal) throw std::runtime_error("the next row's result differs from its baseline's");
}

std::string format_count(std::size_t count) {
  if (count % 1'000'000 == 0) return std::to_string(count / 1'000'000) + 'M';
  return count % 1'000 == 0 ? std::to_string(count / 1'000) + 'k' : std::to_string(count);
}

}  // namespace splitkey::bench

int main(int argc, char** argv) try {
  using namespace splitkey::bench;
  benchmark::Initialize(&argc, argv);
  std::regex pattern("");
  bool is_checked = false;
  bool is_verbose = false;
  for (const std::string argument : std::span(argv + 1, argv + argc)) {
    if (argument == "--avx2") {
      // Highway 1.0.3 forgets DisableTargets when it is next asked for the targets.
      hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(HWY_AVX2 - 1));
    } else if (argument == "--check") {
      is_checked = true;
    } else if (argument == "--verbose") {
      is_verbose = true;
    } else if (argument.starts_with("--")) {
      throw std::runtime_error("unknown option " + argument +
                               "; expected --avx2, --check or --verbose");
    } else {
      pattern = argument;
    }
  }
  register_id_benchmarks();
  register_text_benchmarks();
  register_set_benchmarks();
  register_counter_benchmarks();
  register_composite_benchmarks();
  register_distinct_benchmarks();
  register_operation_benchmarks();
  register_scaling_benchmarks();
  register_rocksdb_benchmarks();
  register_redis_benchmarks();
  register_heat_benchmarks();
  register_program_benchmarks();
  register_dynamodb_benchmarks();
  register_timeline_benchmarks();
  return print_tables(pattern, is_verbose) > 0 && is_checked ? 1 : 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
