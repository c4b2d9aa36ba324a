#include "splitkey/algebra/laws.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <list>
#include <ranges>
#include <sstream>

#include "support/samples.hpp"

namespace splitkey::test {

enum class Flaw : std::uint8_t { adds, overwrites, averages, floors_at_zero, ignores_lanes };

template <Flaw kFlaw>
struct Flawed {
  std::int64_t value = 0;

  void merge(const Flawed& other) {
    if (kFlaw == Flaw::adds) value += other.value;
    if (kFlaw == Flaw::overwrites) value = other.value;
    if (kFlaw == Flaw::averages) value = (value + other.value) / 2;
    if (kFlaw >= Flaw::floors_at_zero) value = std::max(value, other.value);
  }
  friend bool operator==(const Flawed&, const Flawed&) = default;
};

}  // namespace splitkey::test

template <splitkey::test::Flaw kFlaw>
inline constexpr bool splitkey::enable_merge<splitkey::test::Flawed<kFlaw>> = true;

namespace splitkey::test {
namespace {

struct NotOptedIn {
  void merge(const NotOptedIn& /*other*/) {}
  [[maybe_unused]] friend bool operator==(const NotOptedIn&, const NotOptedIn&) = default;
};

static_assert(is_mergeable_v<Counter> && Mergeable<Set<std::string>> && Mergeable<Post>);
static_assert(!is_mergeable_v<Fifo<int>> && !is_mergeable_v<Unique<std::string>>);
static_assert(!Mergeable<int> && !Mergeable<NotOptedIn> && !Mergeable<Sum>);
static_assert(!Mergeable<Map<int, Fifo<int>>> && !Mergeable<std::tuple<Counter, Unique<int>>>);

template <Flaw kFlaw>
LawReport report_on(std::int64_t step) {
  return check_laws<Flawed<kFlaw>>([=](auto& state, Lane, Draw) { state.value += step; });
}

TEST_CASE("every type keeps the laws") {
  MergeableTypes::run([]<class T>() {
    INFO(Codec<T>::name());
    CHECK(check_laws<T>(
        [](T& state, Lane lane, Draw d) { write(state, lane, d, static_cast<T*>(nullptr)); }));
  });
}

TEST_CASE("the law kit names each law that a wrong type breaks") {
  CHECK(report_on<Flaw::adds>(1).broken.contains("idempotent"));
  CHECK(report_on<Flaw::overwrites>(1).broken.contains("commutative"));
  CHECK(report_on<Flaw::averages>(64).broken.contains("associative"));
  CHECK(report_on<Flaw::floors_at_zero>(-1).broken.contains("identity"));

  const LawReport lawful_but_lossy = report_on<Flaw::ignores_lanes>(1);
  CHECK_FALSE(lawful_but_lossy);
  CHECK(lawful_but_lossy.broken.size() == 1);
  CHECK(lawful_but_lossy.broken.contains("split"));
}

TEST_CASE("deltas converge in any order, with repeats and with gaps filled late") {
  MergeableTypes::run([]<class T>() {
    INFO(Codec<T>::name());
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      std::mt19937_64 random(seed);
      std::array<T, 2> writers{};
      std::vector<T> deltas(150);
      for (T& delta : deltas) {
        const std::size_t at = random() % 2;
        write(writers.at(at), Lane{at}, {random() % 64, random()}, &delta);
        if (random() % 8 == 0) merge_into(writers.at(1 - at), delta);
      }
      const T whole = merge_all(writers);
      for (int i = 0; i < 50; ++i) deltas.push_back(deltas[random() % deltas.size()]);
      std::shuffle(deltas.begin(), deltas.end(), random);
      T replica{};
      for (const T& delta : deltas) merge_encoded(replica, encode(delta));
      CHECK((replica == whole));
      CHECK((merge_all(deltas) == whole));
    }
  });
}

TEST_CASE("every type prints, merges with itself, and can be used after a move") {
  MergeableTypes::run([]<class T>() {
    INFO(Codec<T>::name());
    T state = sample<T>(1);
    std::ostringstream text;
    detail::print(text, state);
    CHECK_FALSE(text.str().empty());
    merge_into(state, state);
    const T taken = std::move(state);
    CHECK((taken == sample<T>(1)));
    merge_into(state, taken);  // NOLINT(bugprone-use-after-move)
    CHECK((state == taken));
  });
}

TEST_CASE("merge_all takes any range of one type") {
  const auto lane = [](int i) {
    Counter counter;
    counter.add(Lane{static_cast<std::uint64_t>(i)}, i);
    return counter;
  };
  CHECK(merge_all(std::vector<Counter>{}) == Counter{});
  CHECK(merge_all(std::list{lane(2), lane(3), lane(2)}).value() == 5);
  CHECK(merge_all(std::views::iota(1, 1001) | std::views::transform(lane)).value() == 500500);
}

TEST_CASE("partials make a plain monoid safe to merge twice") {
  Partials<Tally> a;
  Partials<Tally> b;
  a.add(Lane{0}, {1, 10});
  b.add(Lane{1}, {1, 5});
  const Partials<Tally> stale = b;
  b.add(Lane{1}, {1, 5});
  CHECK(merge_all(std::vector{a, b, stale, b}).value() == Tally{3, 20});
}

}  // namespace
}  // namespace splitkey::test
