// Merges of add-wins sets.

#include "support/merge_comparison.hpp"

namespace splitkey::bench {
namespace {

using IdSet = Set<std::uint64_t>;
constexpr std::size_t kSize = 100'000;

/// Random lanes that have the numbers which `BaselineSet` needs.
std::vector<Lane> make_lanes(Random& random, std::size_t count) {
  std::vector<Lane> lanes(count);
  for (Lane& lane : lanes) lane = make_random_lane(random);
  std::ranges::sort(lanes);
  for (std::size_t i = 0; i < count; ++i) lanes[i].id += i - lanes[i].id % kBaselineLaneCount;
  return lanes;
}

/// Two replicas on 8 lanes, which have made `change_count` inserts and erases in all since they
/// were equal. They receive their common inserts in different orders.
auto make_replicas(std::size_t change_count) {
  return [=](Random& random) {
    const std::vector<Lane> lanes = make_lanes(random, 8);
    std::vector<std::uint64_t> members(kSize);
    std::ranges::generate(members, std::ref(random));
    std::vector<Recorder<IdSet>> replicas(2);
    for (std::size_t i = 0; i < kSize; ++i) {
      const std::size_t by_lane = i % (kSize / 8) * 8 + i / (kSize / 8);
      replicas[0].state.insert(lanes[i % 8], members[i], replicas[0].get_delta());
      replicas[1].state.insert(lanes[by_lane % 8], members[by_lane], replicas[1].get_delta());
    }
    for (std::size_t i = 0; i < change_count; ++i) {
      Recorder<IdSet>& replica = replicas[i % 2];
      if (i % 4 < 2) {
        replica.state.insert(lanes[i % 2 * 4 + random() % 4], random(), replica.get_delta());
      } else {
        replica.state.erase(members[i], replica.get_delta());
      }
    }
    return replicas;
  };
}

/// A set on its own lane for each array.
std::vector<Recorder<IdSet>> record_sets(Random& random, const Arrays<std::uint64_t>& arrays) {
  const std::vector<Lane> lanes = make_lanes(random, arrays.size());
  std::vector<Recorder<IdSet>> sets(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (const std::uint64_t member : arrays[i])
      sets[i].state.insert(lanes[i], member, sets[i].get_delta());
  }
  return sets;
}

MakeComparison compare_replicas(std::size_t change_count) {
  return compare_merges<IdSet>(2 * kSize, make_replicas(change_count));
}

}  // namespace

void register_set_benchmarks() {
  register_comparison("2 `Set` replicas of 100k, 0.1% changed", 2, compare_replicas(kSize / 1'000));
  register_comparison("2 `Set` replicas of 100k, 1% changed", 1.5, compare_replicas(kSize / 100));
  register_comparison("2 `Set` replicas of 100k, 5% or 15% changed", 1.5,
                      {compare_replicas(kSize / 20), compare_replicas(kSize * 3 / 20)});
  register_comparison("2 `Set` replicas of 100k, 25% changed", 2, compare_replicas(kSize / 4));
  register_comparison("16 `Set`s of 10k, each on its own lane", 2,
                      compare_merges<IdSet>(160'000, [](Random& random) {
                        return record_sets(
                            random, make_overlapping_arrays(random, 16, 10'000, make_random_id));
                      }));
  register_comparison("2 `Set`s of 1 to 4 ids", 2, compare_merges<IdSet>(5, [](Random& random) {
                        return record_sets(random, make_tiny_arrays(random, make_random_id));
                      }));
  register_comparison("`merge_encoded`: `Set` of 100k, 5% changed", 2,
                      compare_encoded_merges<IdSet>(2 * kSize, make_replicas(kSize / 20)));
}

}  // namespace splitkey::bench
