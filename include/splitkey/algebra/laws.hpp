#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <ostream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "splitkey/algebra/lane.hpp"
#include "splitkey/algebra/merge_all.hpp"
#include "splitkey/algebra/print.hpp"

namespace splitkey {

/// The random input of one write in `check_laws`.
struct Draw {
  /// What the write is about, such as a set's member; below 64. Writes about one subject go to one
  /// sub-key, as they do in a split key.
  std::uint64_t subject;
  /// 64 random bits for everything else: which operation, how much.
  std::uint64_t bits;
};

/// What `check_laws` found. It is true if every law held.
struct LawReport {
  /// For each broken law, its first counter-example. The laws are "associative", "commutative",
  /// "idempotent", "identity" and "split".
  std::map<std::string, std::string> broken;

  explicit operator bool() const { return broken.empty(); }

  friend std::ostream& operator<<(std::ostream& out, const LawReport& report) {
    if (report) return out << "every law holds";
    for (const auto& [law, example] : report.broken) out << law << " fails: " << example << '\n';
    return out;
  }
};

struct LawOptions {
  std::uint64_t seed = 1;
  std::size_t rounds = 100;
  std::size_t most_writes = 60;  ///< in one round
};

namespace detail {

template <class T, class Write>
class LawChecker {
 public:
  LawChecker(Write& write, const LawOptions& options)
      : write_(write), options_(options), random_(options.seed) {}

  LawReport run() {
    for (std::size_t round = 0; round < options_.rounds; ++round) {
      // Short histories come first, so that the counter-example is a small one.
      const std::size_t writes = 1 + round * options_.most_writes / options_.rounds;
      check_replicas(writes);
      check_split(writes);
    }
    return report_;
  }

 private:
  static T merged(T into, const T& from) {
    merge_into(into, from);
    return into;
  }

  Draw draw() { return {random_() % 64, random_()}; }

  void check_replicas(std::size_t writes) {
    std::array<T, 3> replicas{};
    for (std::size_t i = 0; i < writes; ++i) {
      const std::size_t at = random_() % replicas.size();
      write_(replicas[at], Lane{at}, draw());
      if (random_() % 4 == 0) merge_into(replicas[at], replicas[(at + 1 + random_() % 2) % 3]);
    }
    const auto& [a, b, c] = replicas;
    expect("associative", merged(merged(a, b), c), merged(a, merged(b, c)));
    expect("commutative", merged(a, b), merged(b, a));
    expect("idempotent", merged(a, a), a);
    expect("identity", merged(T{}, a), a);
    expect("identity", merged(a, T{}), a);
  }

  void check_split(std::size_t writes) {
    T unsplit{};
    std::vector<T> partials(1 + random_() % 20);
    for (std::size_t i = 0; i < writes; ++i) {
      const Draw input = draw();
      const Lane lane{input.subject % partials.size()};
      write_(unsplit, lane, input);
      write_(partials[lane.id], lane, input);
    }
    std::shuffle(partials.begin(), partials.end(), random_);
    expect("split", merge_all(partials), unsplit);
  }

  void expect(const std::string& law, const T& left, const T& right) {
    if (left == right || report_.broken.contains(law)) return;
    std::ostringstream example;
    print(example, left);
    example << " differs from ";
    print(example, right);
    example << " (seed " << options_.seed << ')';
    report_.broken[law] = example.str();
  }

  Write& write_;
  LawOptions options_;
  std::mt19937_64 random_;
  LawReport report_;
};

}  // namespace detail

/// Checks on random histories that merging `T` is associative, commutative and idempotent, that
/// the default value is the identity, and that any split of the writes merges to the unsplit state.
///
/// `write(state, lane, draw)` makes one write, and must depend on nothing but its arguments:
///
///     assert(check_laws<Counter>([](Counter& c, Lane lane, Draw d) { c.add(lane, d.bits % 9); }));
template <class T, class Write>
[[nodiscard]] LawReport check_laws(Write write, const LawOptions& options = {}) {
  return detail::LawChecker<T, Write>(write, options).run();
}

}  // namespace splitkey
