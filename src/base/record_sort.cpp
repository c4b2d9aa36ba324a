#include "splitkey/base/record_sort.hpp"

#include "base/integer_union.hpp"

namespace splitkey::detail {

void sort_distinct_words(std::span<std::uint64_t> words) {
  constexpr std::size_t kMinMeanRunSize = 32;
  using Union = IntegerUnion<std::uint64_t>;
  SmallVector<Union::Reader> runs;
  for (auto next = words.begin(); next != words.end();) {
    if (runs.size() > words.size() / kMinMeanRunSize) {
      const auto [least, greatest] = std::ranges::minmax(words);
      const SmallVector<std::uint64_t, 256> scratch(words.size());
      PrefetchQueue prefetches;
      return sort_ids(words, least, greatest, scratch.data(), prefetches);
    }
    const auto first = std::exchange(next, std::is_sorted_until(next, words.end()));
    runs.push_back(Union::Reader(std::span<const std::uint64_t>(first, next)));
  }
  auto output = words.begin();
  Union::merge(runs, words.size())
      .for_each_leaf([&](std::span<const std::uint64_t> sorted, const Node*) {
        output = std::ranges::copy(sorted, output).out;
      });
}

}  // namespace splitkey::detail
