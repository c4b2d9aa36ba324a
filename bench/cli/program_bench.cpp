// The program and the compiler, as whole processes.

#include <fmt/format.h>
#include <fmt/os.h>

#include "support/comparison.hpp"
#include "support/inputs.hpp"
#include "support/process.hpp"

namespace splitkey::bench {
namespace {

using Arguments = std::vector<std::string>;

test::Finished run_checked(const Arguments& arguments) {
  test::Finished result = test::run(arguments);
  if (result.status != 0) throw Error(arguments.front() + " failed: " + result.err);
  return result;
}

/// A file of likes, with a splitkey store and an SQLite database for it.
struct LikesFixture {
  /// Every post has a row, if there are enough.
  LikesFixture(std::size_t row_count, std::size_t post_count) {
    Random random(row_count);
    auto out = fmt::output_file(file);
    out.print("time,user,post,amount\n");
    for (std::size_t row = 0; row < row_count; ++row) {
      out.print("{},user{},post:{},{}\n", 1'799'000'000'000 + row, random() % 10'000'000,
                row < post_count ? row : random() % post_count, random() % 1'000);
    }
  }

  std::string run_splitkey(Arguments arguments) const {
    arguments.insert(arguments.begin(),
                     {SPLITKEY_PROGRAM, "--store", "rocksdb:" + directory.path("db")});
    return run_checked(arguments).out;
  }
  std::string run_sqlite(const std::string& query) const {
    return run_checked({"sqlite3", directory.path("sqlite"), query}).out;
  }

  std::string load_into_splitkey() const {
    std::filesystem::remove_all(directory.path("db"));
    return run_splitkey({"load", file, "--key", "post", "--value", "amount"});
  }

  /// The rows go to memory, and only the totals to disk.
  std::string load_into_sqlite() const {
    std::filesystem::remove(directory.path("sqlite"));
    return run_checked(
               {"sqlite3", ":memory:", ".import --csv " + file + " likes",
                "ATTACH '" + directory.path("sqlite") +
                    "' AS disk; CREATE TABLE disk.totals AS SELECT post, sum(amount) AS value "
                    "FROM likes GROUP BY post; CREATE INDEX disk.by_post ON totals(post)"})
        .out;
  }

  void load_and_check() const {
    load_into_splitkey();
    load_into_sqlite();
    check_result(run_splitkey({"get", "post:7"}) == run_sqlite(kGetQuery));
    check_result(std::ranges::count(run_splitkey({"list"}), ':') ==
                 std::ranges::count(run_sqlite(kListQuery), ':'));
  }

  static constexpr const char* kGetQuery = "SELECT value FROM totals WHERE post = 'post:7'";
  static constexpr const char* kListQuery = "SELECT * FROM totals ORDER BY post";

  test::Scratch directory;
  std::string file = directory.path("likes.csv");
};

Comparison compare_loads() {
  constexpr std::size_t kRowCount = 5'000'000;
  const auto fixture = std::make_shared<LikesFixture>(kRowCount, 100'000);
  fixture->load_and_check();
  return {{{"splitkey", make_body([=](std::size_t) { return fixture->load_into_splitkey(); }),
            kRowCount}},
          {{"`sqlite3` import and group",
            make_body([=](std::size_t) { return fixture->load_into_sqlite(); }), kRowCount}}};
}

MakeComparison compare_commands(const Arguments& arguments, const std::string& query) {
  return [=]() -> Comparison {
    const auto fixture = std::make_shared<LikesFixture>(100'000, 100'000);
    fixture->load_and_check();
    return {
        {{"splitkey", make_body([=](std::size_t) { return fixture->run_splitkey(arguments); }), 1}},
        {{"`sqlite3`", make_body([=](std::size_t) { return fixture->run_sqlite(query); }), 1}}};
  };
}

Metric measure_get_time() {
  const LikesFixture fixture(1'000'000, 1'000'000);
  fixture.load_into_splitkey();
  std::vector<double> times(21);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    fixture.run_splitkey({"get", "post:777777"});
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return {fmt::format("{:.0f} ms", times[10]), "at most 50 ms", times[10] <= 50};
}

Metric measure_load_memory() {
  const auto measure_peak_megabytes = [](std::size_t row_count) {
    const LikesFixture fixture(row_count, 100'000);
    const Arguments load{"time",
                         "-f%M",
                         SPLITKEY_PROGRAM,
                         "--store",
                         "rocksdb:" + fixture.directory.path("db"),
                         "load",
                         fixture.file,
                         "--key",
                         "post"};
    return std::stoi(run_checked(load).err) / 1'024;
  };
  return {fmt::format("{} MB for 500k rows, {} MB for 5M", measure_peak_megabytes(500'000),
                      measure_peak_megabytes(5'000'000))};
}

Comparison compare_compile_times() {
  const auto directory = std::make_shared<test::Scratch>();
  const auto make_compilation = [=](const char* name, const char* code) {
    const std::string path = directory->write(name, code);
    return make_body([=](std::size_t) {
      return run_checked({SPLITKEY_COMPILER, "-std=c++20", "-O2", "-I",
                          SPLITKEY_SOURCE_DIR + std::string("/include"), "-c", path, "-o",
                          directory->path("out.o")})
          .status;
    });
  };
  return {{{"splitkey",
            make_compilation(
                "candidate.cpp",
                "#include <splitkey/types.hpp>\n"
                "long total(splitkey::Counter a, const splitkey::Counter& b) { a.merge(b); "
                "return a.value(); }\n"),
            1}},
          {{"including `<map>`, `<string>` and `<algorithm>`",
            make_compilation("baseline.cpp",
                             "#include <map>\n#include <string>\n#include <algorithm>\n"),
            1}}};
}

}  // namespace

void register_program_benchmarks() {
  register_comparison("program: `load` of 5M rows into 100k counters", 5, compare_loads);
  register_comparison("program: `get` among 100k keys", 0.5,
                      compare_commands({"get", "post:7"}, LikesFixture::kGetQuery));
  register_comparison("program: `list` of 100k keys", 0.5,
                      compare_commands({"list"}, LikesFixture::kListQuery));
  register_comparison("compiling a merge of counters", 0.5, compare_compile_times);
  register_metric("program: `get` among 1M keys", measure_get_time);
  register_metric("program: peak memory of a `load` into 100k keys", measure_load_memory);
}

}  // namespace splitkey::bench
