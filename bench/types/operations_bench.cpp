// Single writes, lookups and deltas, against Abseil's B-trees.

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <memory>
#include <ranges>

#include "support/comparison.hpp"
#include "support/inputs.hpp"

namespace splitkey::bench {
namespace {

using Id = std::uint64_t;
using Text = std::string;

constexpr std::size_t kSmallSize = 1'000;
constexpr std::size_t kLargeSize = 300'000;

/// Containers of one size, with at least 32,000 keys in all, so that no branch can be learned.
template <class Key>
std::shared_ptr<const Arrays<Key>> make_keys(std::size_t size) {
  Random random(size);
  auto keys = std::make_shared<Arrays<Key>>((32'000 + size - 1) / size, std::vector<Key>(size));
  for (auto& array : *keys) {
    for (Key& key : array) {
      if constexpr (std::is_same_v<Key, Text>) {
        key = make_user_name(random);
      } else {
        key = random();
      }
    }
  }
  return keys;
}

/// How one container is filled, and the operation that is then timed. That returns a checksum.
template <class Container, class Fill, class Operate>
struct Workload {
  Fill fill;
  Operate operate;
};

template <class Container, class Fill, class Operate>
Workload<Container, Fill, Operate> make_workload(Fill fill, Operate operate) {
  return {fill, operate};
}

template <class Key, class Container, class Fill, class Operate>
Implementation make_implementation(const char* name, const std::shared_ptr<const Arrays<Key>>& keys,
                                   const Workload<Container, Fill, Operate>& workload,
                                   std::size_t& checksum) {
  const auto fill_all = [=] {
    std::vector<Container> containers(keys->size());
    for (std::size_t i = 0; i < keys->size(); ++i) {
      for (const Key& key : (*keys)[i]) workload.fill(containers[i], key);
    }
    return containers;
  };
  const auto operate_on_all = [=](std::vector<Container>& containers) {
    std::size_t sum = 0;
    for (std::size_t i = 0; i < keys->size(); ++i) {
      for (const Key& key : (*keys)[i]) sum += workload.operate(containers[i], key);
    }
    benchmark::DoNotOptimize(sum);
    return sum;
  };
  auto containers = fill_all();
  checksum = operate_on_all(containers);
  return {name, make_body_with_setup(fill_all, operate_on_all),
          static_cast<double>(keys->size() * keys->front().size())};
}

/// Adds comparisons at both sizes.
template <class Key, class Candidate, class Baseline>
void add_comparisons(std::vector<MakeComparison>& comparisons, const char* name,
                     Candidate candidate, Baseline baseline) {
  for (const std::size_t size : {kSmallSize, kLargeSize}) {
    comparisons.push_back([=] {
      const auto keys = make_keys<Key>(size);
      std::size_t actual = 0;
      std::size_t expected = 0;
      Comparison comparison{{make_implementation(name, keys, candidate, actual)},
                            {make_implementation("Abseil B-tree", keys, baseline, expected)}};
      check_result(actual == expected);
      return comparison;
    });
  }
}

constexpr auto kLeaveEmpty = [](auto&, const auto&) {};
constexpr Lane kLane{0x9e3779b97f4a7c15};

constexpr auto kInsert = [](auto& set, const auto& key) {
  if constexpr (requires { set.state(); }) {
    set.insert(kLane, key);
  } else {
    set.insert(key);
  }
  return static_cast<std::size_t>(set.size());
};

template <class Key, class SetType, class Fill, class Operate>
void add_set_comparisons(std::vector<MakeComparison>& comparisons, const char* name, Fill fill,
                         Operate operate) {
  add_comparisons<Key>(comparisons, name, make_workload<SetType>(fill, operate),
                       make_workload<absl::btree_set<Key>>(fill, operate));
}

std::vector<MakeComparison> compare_inserts() {
  std::vector<MakeComparison> comparisons;
  add_set_comparisons<Id, GrowSet<Id>>(comparisons, "GrowSet of ids", kLeaveEmpty, kInsert);
  add_set_comparisons<Text, GrowSet<Text>>(comparisons, "GrowSet of names", kLeaveEmpty, kInsert);
  add_set_comparisons<Id, Set<Id>>(comparisons, "Set of ids", kLeaveEmpty, kInsert);
  add_set_comparisons<Text, Set<Text>>(comparisons, "Set of names", kLeaveEmpty, kInsert);
  return comparisons;
}

std::vector<MakeComparison> compare_lookups() {
  const auto contains = [](const auto& set, const auto& key) {
    return std::size_t{set.contains(key)};
  };
  std::vector<MakeComparison> comparisons;
  add_set_comparisons<Id, GrowSet<Id>>(comparisons, "GrowSet of ids", kInsert, contains);
  add_set_comparisons<Text, GrowSet<Text>>(comparisons, "GrowSet of names", kInsert, contains);
  add_set_comparisons<Id, Set<Id>>(comparisons, "Set of ids", kInsert, contains);
  return comparisons;
}

std::vector<MakeComparison> compare_erases() {
  const auto erase = [](auto& set, const auto& key) { return std::size_t{set.erase(key)}; };
  std::vector<MakeComparison> comparisons;
  add_set_comparisons<Id, Set<Id>>(comparisons, "Set of ids", kInsert, erase);
  add_set_comparisons<Text, Set<Text>>(comparisons, "Set of names", kInsert, erase);
  return comparisons;
}

std::vector<MakeComparison> compare_other_writes() {
  using Stamped = std::pair<std::uint64_t, std::int64_t>;
  std::vector<MakeComparison> comparisons;
  add_comparisons<Id>(
      comparisons, "Counter",
      make_workload<Counter>(kLeaveEmpty,
                             [](Counter& counter, Id lane) {
                               counter.add(Lane{lane}, 1);
                               return counter.partials().get_lanes().size();
                             }),
      make_workload<absl::btree_map<Id, Stamped>>(kLeaveEmpty, [](auto& lanes, Id lane) {
        Stamped& partial = lanes[lane];
        partial = {partial.first + 1, partial.second + 1};
        return static_cast<std::size_t>(lanes.size());
      }));
  add_comparisons<Text>(comparisons, "Map",
                        make_workload<Map<Text, Counter>>(kLeaveEmpty,
                                                          [](auto& map, const Text& name) {
                                                            map[name].add(kLane, 1);
                                                            return map.size();
                                                          }),
                        make_workload<absl::btree_map<Text, std::vector<std::pair<Lane, Stamped>>>>(
                            kLeaveEmpty, [](auto& map, const Text& name) {
                              auto& lanes = map[name];
                              if (lanes.empty()) lanes.push_back({kLane, {}});
                              lanes[0].second = {lanes[0].second.first + 1,
                                                 lanes[0].second.second + 1};
                              return static_cast<std::size_t>(map.size());
                            }));
  add_comparisons<Id>(
      comparisons, "Feed",
      make_workload<Feed<Text>>(kLeaveEmpty,
                                [](auto& feed, Id id) {
                                  feed.insert({static_cast<std::int64_t>(id >> 40), id},
                                              "a comment");
                                  return feed.size();
                                }),
      make_workload<absl::btree_map<FeedPosition, Text>>(kLeaveEmpty, [](auto& feed, Id id) {
        feed[{static_cast<std::int64_t>(id >> 40), id}] = "a comment";
        return static_cast<std::size_t>(feed.size());
      }));
  return comparisons;
}

/// A replica of 100,000 members that is sent the deltas of 20,000 single inserts or erases.
Comparison compare_deltas(bool is_erase) {
  constexpr std::size_t kSize = 100'000;
  constexpr std::size_t kDeltaCount = 20'000;
  constexpr std::size_t kWarmUpCount = 64;  // erases, after which the replica has its index of dots
  const auto keys = make_keys<Id>(kSize + kDeltaCount);
  const std::span<const Id> initial = std::span(keys->front()).first(kSize);
  const std::span<const Id> changed =
      std::span(keys->front()).subspan(is_erase ? kWarmUpCount : kSize, kDeltaCount);
  const auto fill = [initial, keys]<class Container>(Container set) {
    for (const Id member : initial) kInsert(set, member);
    return set;
  };
  Set<Id> writer = fill(Set<Id>());
  const auto deltas = std::make_shared<std::vector<Set<Id>>>(kWarmUpCount + kDeltaCount);
  for (std::size_t i = 0; i < kWarmUpCount; ++i) writer.erase(initial[i], &(*deltas)[i]);
  for (std::size_t i = 0; i < kDeltaCount; ++i) {
    Set<Id>* const delta = &(*deltas)[kWarmUpCount + i];
    is_erase ? static_cast<void>(writer.erase(changed[i], delta))
             : writer.insert(kLane, changed[i], delta);
  }
  const auto make_replica = [=] {
    Set<Id> replica = fill(Set<Id>());
    for (const Set<Id>& delta : std::span(*deltas).first(kWarmUpCount)) replica.merge(delta);
    return replica;
  };
  const auto merge_deltas = [=](Set<Id>& replica) {
    for (const Set<Id>& delta : std::span(*deltas).subspan(kWarmUpCount)) replica.merge(delta);
  };
  const auto make_tree = [=] {
    auto tree = fill(absl::btree_set<Id>());
    for (const Id member : initial.first(kWarmUpCount)) tree.erase(member);
    return tree;
  };
  const auto change_tree = [changed, keys, is_erase](absl::btree_set<Id>& tree) {
    for (const Id member : changed)
      is_erase ? static_cast<void>(tree.erase(member)) : static_cast<void>(tree.insert(member));
  };
  Set<Id> replica = make_replica();
  auto tree = make_tree();
  merge_deltas(replica);
  change_tree(tree);
  check_result(std::ranges::equal(replica, tree));
  return {{{is_erase ? "erases" : "inserts", make_body_with_setup(make_replica, merge_deltas),
            kDeltaCount}},
          {{"Abseil B-tree", make_body_with_setup(make_tree, change_tree), kDeltaCount}}};
}

}  // namespace

void register_operation_benchmarks() {
  register_comparison("single insert into a set", 0.5, compare_inserts());
  register_comparison("single lookup in a set", 0.5, compare_lookups());
  register_comparison("single erase from a `Set`", 0.5, compare_erases());
  register_comparison("single write to a counter, map or feed", 0.5, compare_other_writes());
  register_comparison("single delta merged into a `Set`", 0.5,
                      {[] { return compare_deltas(false); }, [] { return compare_deltas(true); }});
}

}  // namespace splitkey::bench
