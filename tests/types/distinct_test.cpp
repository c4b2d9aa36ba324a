#include <catch2/catch.hpp>
#include <cmath>
#include <optional>

#include "splitkey/wire.hpp"
#include "support/vector_targets.hpp"

namespace splitkey::test {
namespace {

Distinct of_range(std::uint64_t begin, std::uint64_t end, int precision = 14) {
  Distinct sketch(precision);
  for (std::uint64_t member = begin; member < end; ++member) sketch.insert(member);
  return sketch;
}

TEST_CASE("visitors dealt over 16 partials merge to the unsplit state, on every vector target") {
  for (const int precision : {4, 5, 14}) {
    std::vector<Distinct> partials(16, Distinct(precision));
    for (std::uint64_t i = 0; i < 100'000; ++i) partials[i % 16].insert(i);
    const Distinct unsplit = of_range(0, 100'000, precision);
    std::optional<std::uint64_t> estimate;
    for_each_vector_target([&] {
      CHECK(merge_all(partials) == unsplit);
      CHECK(estimate.value_or(unsplit.estimate()) == unsplit.estimate());
      estimate = unsplit.estimate();
    });
  }
}

TEST_CASE("the standard error is under 1% at every size") {
  constexpr int kTrials = 60;
  const std::vector<std::uint64_t> sizes{10, 2'000, 2'100, 5'000, 15'000, 40'000, 80'000, 400'000};
  std::vector<double> squares(sizes.size());
  for (std::uint64_t trial = 0; trial < kTrials; ++trial) {
    Distinct sketch;
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      for (; count < sizes[i]; ++count) sketch.insert(trial << 32 | count);
      squares[i] +=
          std::pow(static_cast<double>(sketch.estimate()) / static_cast<double>(count) - 1, 2);
    }
  }
  for (const double sum : squares) CHECK(std::sqrt(sum / kTrials) < 0.01);
}

TEST_CASE("the estimate follows the registers far beyond what a test can insert") {
  for_each_vector_target([] {
    for (std::uint8_t rank = 5; rank < 50; ++rank) {
      const std::vector<std::uint8_t> registers(1 << 14, rank);
      Distinct sketch;
      sketch.merge_parts({14, {}, registers});
      CHECK(static_cast<double>(sketch.estimate()) ==
            Approx(0.7213 * std::ldexp(1, 14 + rank)).epsilon(1e-3));
    }
  });
}

TEST_CASE("a sketch is small while it holds few") {
  CHECK(encode(of_range(0, 10)).size() < 200);
  CHECK(of_range(0, 10).estimate() == 10);
  CHECK(Distinct().estimate() == 0);
}

TEST_CASE("two precisions merge to what the lower would have counted") {
  const std::uint64_t few = GENERATE(50U, 700U, 50'000U);
  const std::uint64_t more = GENERATE(50U, 700U, 50'000U);
  const Distinct fine = of_range(0, few, 16);
  const Distinct coarse = of_range(few, few + more, 11);
  CHECK(merge_all(std::array{fine, coarse}) == of_range(0, few + more, 11));
  CHECK(merge_all(std::array{coarse, fine}) == of_range(0, few + more, 11));
  CHECK_THROWS_AS(Distinct(19), InvalidArgument);
}

}  // namespace
}  // namespace splitkey::test
