// Merges of maps, feeds and leaderboards.

#include <fmt/format.h>

#include "support/merge_comparison.hpp"

namespace splitkey::bench {
namespace {

using CounterMap = Map<std::string, Counter>;
using TextFeed = Feed<std::string>;
using Board = TopK<std::string>;

/// A map on its own lane for each array of names.
std::vector<Recorder<CounterMap>> record_maps(Random& random, const Arrays<std::string>& arrays) {
  std::vector<Recorder<CounterMap>> maps(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Lane lane = make_random_lane(random);
    for (const std::string& name : arrays[i])
      maps[i].state[name].add(lane, 1, &(*maps[i].get_delta())[name]);
  }
  return maps;
}

auto make_maps(std::size_t size) {
  return [=](Random& random) {
    return record_maps(random, make_overlapping_arrays(random, 2, size, make_user_name));
  };
}

/// Comments of 5 to 60 bytes, inserted in order of time.
auto make_feeds(std::size_t size) {
  return [=](Random& random) {
    const auto make_entry = [&](Random&) {
      std::string text = make_user_name(random);
      for (std::uint64_t count = random() % 4; count > 0; --count)
        text += ' ' + make_user_name(random);
      return TextFeed::Entry{{static_cast<std::int64_t>(random() % (16 * size)), random()}, text};
    };
    std::vector<Recorder<TextFeed>> feeds;
    for (auto& entries : make_overlapping_arrays(random, 2, size, make_entry)) {
      std::ranges::sort(entries, {}, &TextFeed::Entry::position);
      Recorder<TextFeed>& feed = feeds.emplace_back();
      for (const auto& [position, value] : entries)
        feed.state.insert(position, value, feed.get_delta());
    }
    return feeds;
  };
}

/// Full boards. A member that is on both has different scores.
auto make_boards(std::size_t capacity) {
  return [=](Random& random) {
    std::vector<Recorder<Board>> boards;
    for (const auto& members : make_overlapping_arrays(random, 2, capacity + 8, make_user_name)) {
      Recorder<Board>& board = boards.emplace_back(Board(capacity));
      for (const std::string& member : members)
        board.state.update(member, static_cast<std::int64_t>(random() % 1'000'000),
                           board.get_delta());
    }
    return boards;
  };
}

/// Both interfaces, on two states of each size.
template <class T, class MakeStates>
std::vector<MakeComparison> compare_sizes(std::initializer_list<std::size_t> sizes,
                                          MakeStates make_states) {
  std::vector<MakeComparison> comparisons;
  for (const std::size_t size : sizes) {
    comparisons.push_back(compare_merges<T>(2 * size, make_states(size)));
    if (kHasDeepCopy<T>)
      comparisons.push_back(compare_in_place_merges<T>(2 * size, make_states(size)));
  }
  return comparisons;
}

}  // namespace

void register_composite_benchmarks() {
  const auto make_tiny_maps = [](std::size_t /*size*/) {
    return [](Random& random) {
      return record_maps(random, make_tiny_arrays(random, make_user_name));
    };
  };
  register_comparison("2 maps of 1 to 4 counters", 2,
                      compare_sizes<CounterMap>({3}, make_tiny_maps));
  register_comparison("2 maps of 100 counters", 2, compare_sizes<CounterMap>({100}, make_maps));
  register_comparison("2 maps of 100k counters", 2,
                      compare_sizes<CounterMap>({100'000}, make_maps));
  register_comparison("2 feeds of 100 or 100k comments", 2,
                      compare_sizes<TextFeed>({100, 100'000}, make_feeds));
  register_comparison("2 `TopK`s of 100 or 10k names", 2,
                      compare_sizes<Board>({100, 10'000}, make_boards));
  register_comparison("`merge_encoded`: map, feed or `TopK` of 1k", 2,
                      {compare_encoded_merges<CounterMap>(2'000, make_maps(1'000)),
                       compare_encoded_merges<TextFeed>(2'000, make_feeds(1'000)),
                       compare_encoded_merges<Board>(2'000, make_boards(1'000))});
}

}  // namespace splitkey::bench
