// Merges of sets of strings.

#include <fmt/format.h>

#include "support/merge_comparison.hpp"

namespace splitkey::bench {
namespace {

using TextSet = GrowSet<std::string>;

std::string make_url(Random& random) {
  constexpr std::array kSections{"posts", "photos", "videos", "users"};
  return fmt::format("https://www.example.com/{}/{}/{:02}/{}-{}",
                     kSections.at(random() % kSections.size()), 2020 + random() % 8,
                     1 + random() % 12, make_user_name(random), random() % 1'000'000);
}

auto make_sets(std::size_t set_count, std::size_t size, std::string (*make_member)(Random&)) {
  return [=](Random& random) {
    return record_grow_sets(make_overlapping_arrays(random, set_count, size, make_member));
  };
}

MakeComparison compare_unions(std::size_t size, std::string (*make_member)(Random&)) {
  return compare_merges<TextSet>(2 * size, make_sets(2, size, make_member), "`std::set_union`");
}

// Merges views, so that each string is copied only once.
std::vector<std::string_view> merge_views(std::span<const std::vector<std::string>> arrays) {
  if (arrays.size() == 1) return {arrays[0].begin(), arrays[0].end()};
  const auto a = merge_views(arrays.first(arrays.size() / 2));
  const auto b = merge_views(arrays.subspan(arrays.size() / 2));
  std::vector<std::string_view> result;
  result.reserve(a.size() + b.size());
  std::ranges::set_union(a, b, std::back_inserter(result));
  return result;
}

Comparison compare_many_unions() {
  return MergeComparison<TextSet>(16 * 10'000, make_sets(16, 10'000, make_user_name))
      .add_merges()
      .add_baseline("tree of `std::set_union` on views",
                    [](const Arrays<std::string>& arrays) {
                      const auto views = merge_views(arrays);
                      return std::vector<std::string>(views.begin(), views.end());
                    })
      .finish();
}

}  // namespace

void register_text_benchmarks() {
  register_comparison(
      "2 sets of 1k or 200k user names", 2,
      {compare_unions(1'000, make_user_name), compare_unions(200'000, make_user_name)});
  register_comparison("2 sets of 200k URLs", 8, compare_unions(200'000, make_url));
  register_comparison("16 sets of 10k user names", 2, compare_many_unions);
  register_comparison(
      "2 sets of 1 to 4 user names", 2,
      compare_merges<TextSet>(
          5,
          [](Random& random) { return record_grow_sets(make_tiny_arrays(random, make_user_name)); },
          "`std::set_union`"));
  register_comparison(
      "`merge_encoded`: set of 30k user names", 2,
      compare_encoded_merges<TextSet>(60'000, make_sets(2, 30'000, make_user_name)));
}

}  // namespace splitkey::bench
