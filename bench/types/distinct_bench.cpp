#include "baselines/sketch.hpp"
#include "support/comparison.hpp"
#include "support/inputs.hpp"

namespace splitkey::bench {
namespace {

Comparison compare_sketch_merges() {
  using Registers = std::vector<std::uint8_t>;
  Random random(20);
  std::vector<Distinct> sketches(16);
  std::vector<Registers> arrays;
  for (Distinct& sketch : sketches) {
    for (int i = 0; i < 100'000; ++i) sketch.insert(random());
    arrays.emplace_back(sketch.parts().registers.begin(), sketch.parts().registers.end());
  }
  const auto merge_arrays = [=] {
    Registers result = arrays[0];
    for (const Registers& array : std::span(arrays).subspan(1)) raise_registers(result, array);
    return result;
  };
  const Distinct merged = merge_all(sketches);
  check_result(std::ranges::equal(merged.parts().registers, merge_arrays()));
  return {
      {{"merge_all", make_body([=](std::size_t) { return merge_all(sketches).estimate(); }), 16}},
      {{"auto-vectorized loop",
        make_body([=](std::size_t) { return sum_registers(merge_arrays()); }), 16}}};
}

}  // namespace

void register_distinct_benchmarks() {
  register_comparison("16 `Distinct` sketches, and their estimate", 2, compare_sketch_merges);
}

}  // namespace splitkey::bench
