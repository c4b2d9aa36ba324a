// Merges of sets of ids.

#include <fmt/format.h>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cstring>
#include <roaring/roaring.hh>

#include "baselines/unions.hpp"
#include "support/merge_comparison.hpp"

namespace splitkey::bench {
namespace {

using Id = std::uint64_t;
using IdSet = GrowSet<Id>;

auto make_random_sets(std::size_t set_count, std::size_t size) {
  return [=](Random& random) {
    return record_grow_sets(make_overlapping_arrays(random, set_count, size, make_random_id));
  };
}

/// Ids of 41 bits of milliseconds, 10 of machine and 12 of sequence, inserted in order of time.
auto make_snowflake_sets(std::size_t set_count, std::size_t size) {
  return [=](Random& random) {
    const std::size_t duration_ms = set_count * size / 4;
    auto arrays = make_overlapping_arrays(random, set_count, size, [&](Random&) {
      return (510'000'000'000 + random() % duration_ms) << 22 | random() % 64 << 12 | random() % 4;
    });
    for (auto& array : arrays) std::ranges::sort(array, {}, [](Id id) { return id >> 22; });
    return record_grow_sets(arrays);
  };
}

template <class MakeSets>
MakeComparison compare_unions(std::size_t set_count, std::size_t size, MakeSets make_sets) {
  return [=] {
    MergeComparison<IdSet> comparison(set_count * size, make_sets(set_count, size));
    comparison.add_merges().add_baseline(
        set_count == 2 ? "branchless union" : "tree of branchless unions",
        merge_branchless_tree<Id>);
    if (set_count > 2)
      comparison.add_baseline("concatenate and `vqsort`", concatenate_and_sort<Id>);
    return comparison.finish();
  };
}

/// The ids `base + offset`, for each offset in a bitmap.
struct Bitmap {
  friend bool is_same_state(const Bitmap& result, const std::vector<Id>& expected) {
    return result.offsets.cardinality() == expected.size() &&
           std::ranges::all_of(expected, [&](Id id) {
             return result.offsets.contains(static_cast<std::uint32_t>(id - result.base));
           });
  }

  Roaring offsets;
  Id base;
};

/// Each of 2 million ids from `base` is in a set with the given probability.
MakeComparison compare_dense_unions(std::size_t set_count, double density, Id base) {
  constexpr std::size_t kRangeSize = 2'000'000;
  const auto make_sets = [=](Random& random) {
    Arrays<Id> arrays(set_count);
    for (auto& array : arrays) {
      for (Id id = base; id < base + kRangeSize; ++id) {
        if (std::bernoulli_distribution(density)(random)) array.push_back(id);
      }
      std::ranges::shuffle(array, random);
    }
    return record_grow_sets(arrays);
  };
  const auto convert = [=](const std::vector<Id>& ids) {
    Roaring bitmap;
    for (const Id id : ids) bitmap.add(static_cast<std::uint32_t>(id - base));
    bitmap.runOptimize();
    return bitmap;
  };
  const auto merge = [=](const std::vector<Roaring>& bitmaps) {
    if (bitmaps.size() == 2) return Bitmap{bitmaps[0] | bitmaps[1], base};
    std::vector<const Roaring*> pointers;
    pointers.reserve(bitmaps.size());
    for (const Roaring& bitmap : bitmaps) pointers.push_back(&bitmap);
    return Bitmap{Roaring::fastunion(pointers.size(), pointers.data()), base};
  };
  return [=] {
    return MergeComparison<IdSet>(kRangeSize, make_sets)
        .add_merges()
        .add_baseline("CRoaring", convert, merge)
        .finish();
  };
}

/// Two sets of 5 million ids, built from arrays.
struct LargeSets {
  static constexpr std::size_t kSize = 5'000'000;

  LargeSets() {
    Random random(kSize);
    arrays = make_overlapping_arrays(random, 2, kSize, make_random_id);
    for (auto& array : arrays) {
      hwy::Sorter()(array.data(), array.size(), hwy::SortAscending());
      sets.emplace_back(array);
    }
    expected = merge_baselines(arrays[0], arrays[1]);
    check_result(make_baseline(merge_all(sets)) == expected);
  }

  Arrays<Id> arrays;
  std::vector<IdSet> sets;
  std::vector<Id> expected;
};

Comparison compare_with_memory_limit() {
  const auto input = std::make_shared<LargeSets>();
  const auto copy = [=](std::size_t) {
    const std::size_t rest = input->expected.size() - input->arrays[0].size();
    IdBuffer<Id> result(input->expected.size());
    std::copy_n(input->arrays[1].begin(), rest,
                std::ranges::copy(input->arrays[0], result.begin()).out);
    benchmark::DoNotOptimize(std::reduce(
        input->arrays[1].begin() + static_cast<std::ptrdiff_t>(rest), input->arrays[1].end()));
    return result;
  };
  return {{{"merge_all", make_body([=](std::size_t) { return merge_all(input->sets); }),
            2 * LargeSets::kSize}},
          {{"reading the inputs and writing the result", make_body(copy), 2 * LargeSets::kSize}}};
}

Comparison compare_parallel_merge() {
  const auto input = std::make_shared<LargeSets>();
  const auto merge_in_parallel = [=, pool = std::make_shared<boost::asio::thread_pool>(1)](
                                     std::size_t) {
    return merge_all(input->sets,
                     [&](std::function<void()> job) { boost::asio::post(*pool, std::move(job)); });
  };
  check_result(make_baseline(merge_in_parallel(0)) == input->expected);
  return {{{"two threads", make_body(merge_in_parallel), 2 * LargeSets::kSize}},
          {{"`merge_all` on one thread",
            make_body([=](std::size_t) { return merge_all(input->sets); }), 2 * LargeSets::kSize}}};
}

}  // namespace

void register_id_benchmarks() {
  const auto compare_both_kinds = [](std::size_t set_count, std::size_t size) {
    return std::vector{compare_unions(set_count, size, make_random_sets),
                       compare_unions(set_count, size, make_snowflake_sets)};
  };
  for (const std::size_t size : {1'000U, 30'000U, 1'000'000U})
    register_comparison(fmt::format("2 sets of {} ids", format_count(size)), 2,
                        compare_both_kinds(2, size));
  register_comparison("16 sets of 60k ids", 2, compare_both_kinds(16, 60'000));
  register_comparison("1,024 sets of 1k ids", 2, compare_both_kinds(1'024, 1'000));
  constexpr Id kLargeBase = 1'900'000'000'000'012'345;
  register_comparison("2 sets of dense ids", 1,
                      {compare_dense_unions(2, 0.5, 0), compare_dense_unions(2, 0.1, kLargeBase)});
  register_comparison(
      "16 sets of dense ids", 1,
      {compare_dense_unions(16, 0.1, 0), compare_dense_unions(16, 0.05, kLargeBase)});
  register_comparison(
      "2 sets of 1 to 4 ids", 2,
      compare_merges<IdSet>(
          5,
          [](Random& random) { return record_grow_sets(make_tiny_arrays(random, make_random_id)); },
          "`std::set_union`"));
  register_comparison("2 sets of 5M ids, against the memory limit", 0.67,
                      compare_with_memory_limit);
  register_comparison("2 sets of 5M ids, on two threads", 1.6, compare_parallel_merge);
  register_comparison("`merge_encoded`: set of 30k ids", 2,
                      compare_encoded_merges<IdSet>(60'000, make_random_sets(2, 30'000)));
}

}  // namespace splitkey::bench
