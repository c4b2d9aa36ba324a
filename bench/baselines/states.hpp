#pragma once

// Each type as an expert would write it with sorted arrays. `make_baseline` converts a state, and
// `merge_baselines` merges two.

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <boost/serialization/is_bitwise_serializable.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "splitkey/types.hpp"

namespace splitkey::bench {

template <Member T>
std::vector<T> make_baseline(const GrowSet<T>& set) {
  return {set.views().begin(), set.views().end()};
}

template <Member T>
std::vector<T> merge_baselines(const std::vector<T>& a, const std::vector<T>& b) {
  std::vector<T> result;
  result.reserve(a.size() + b.size());
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result));
  return result;
}

struct BaselineLane {
  std::uint64_t lane;
  std::uint64_t stamp;
  std::int64_t amount;

  friend bool operator==(const BaselineLane&, const BaselineLane&) = default;
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & lane & stamp & amount;
  }
};

using BaselineCounter = std::vector<BaselineLane>;

inline BaselineCounter make_baseline(const Counter& counter) {
  BaselineCounter lanes;
  lanes.reserve(counter.partials().get_lanes().size());
  for (const auto& [lane, stamp, sum] : counter.partials().get_lanes())
    lanes.push_back({lane.id, stamp, sum.amount});
  return lanes;
}

inline BaselineCounter merge_baselines(const BaselineCounter& a, const BaselineCounter& b) {
  BaselineCounter result;
  result.reserve(a.size() + b.size());
  auto i = a.begin();
  auto j = b.begin();
  while (i != a.end() && j != b.end()) {
    const std::uint64_t x = i->lane;
    const std::uint64_t y = j->lane;
    result.push_back(x < y || (x == y && i->stamp > j->stamp) ? *i : *j);
    i += x <= y;
    j += y <= x;
  }
  result.insert(result.end(), i, a.end());
  result.insert(result.end(), j, b.end());
  return result;
}

/// An add-wins set. All replicas number their lanes alike, and have missed no delta.
struct BaselineSet {
  struct Entry {
    std::uint64_t member;
    std::uint64_t dot;

    friend bool operator==(const Entry&, const Entry&) = default;
    template <class Archive>
    void serialize(Archive& archive, unsigned /*version*/) {
      archive & member & dot;
    }
  };

  [[nodiscard]] std::size_t size() const { return entries.size(); }
  [[nodiscard]] bool has_seen(const Entry& entry) const {
    return entry.dot <= last_dots[entry.dot >> detail::kSequenceBits];
  }

  friend bool operator==(const BaselineSet&, const BaselineSet&) = default;
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & entries & last_dots;
  }

  std::vector<Entry> entries;
  std::vector<std::uint64_t> last_dots;
};

/// The low 4 bits of each lane's id are its number in the baseline, and lanes ascend by number.
inline constexpr std::uint64_t kBaselineLaneCount = 16;

inline BaselineSet make_baseline(const Set<std::uint64_t>& set) {
  const auto parts = set.state().export_parts();
  const auto renumber = [&](std::uint64_t dot) {
    return parts.lanes[dot >> detail::kSequenceBits].id % kBaselineLaneCount
               << detail::kSequenceBits |
           (dot & detail::kSequenceMask);
  };
  BaselineSet baseline{{}, std::vector<std::uint64_t>(kBaselineLaneCount)};
  baseline.entries.reserve(parts.entries.size());
  for (const auto [member, dot] : parts.entries)
    baseline.entries.push_back({member, renumber(dot)});
  for (const auto range : parts.ranges)
    baseline.last_dots[renumber(range.last) >> detail::kSequenceBits] = renumber(range.last);
  return baseline;
}

inline BaselineSet merge_baselines(const BaselineSet& a, const BaselineSet& b) {
  BaselineSet result{{}, a.last_dots};
  result.entries.reserve(a.size() + b.size());
  auto i = a.entries.begin();
  auto j = b.entries.begin();
  while (i != a.entries.end() && j != b.entries.end()) {
    if (*i == *j) {
      result.entries.push_back(*i++);
      ++j;
    } else if (std::tie(i->member, i->dot) < std::tie(j->member, j->dot)) {
      if (!b.has_seen(*i)) result.entries.push_back(*i);
      ++i;
    } else {
      if (!a.has_seen(*j)) result.entries.push_back(*j);
      ++j;
    }
  }
  std::copy_if(i, a.entries.end(), std::back_inserter(result.entries),
               [&](auto e) { return !b.has_seen(e); });
  std::copy_if(j, b.entries.end(), std::back_inserter(result.entries),
               [&](auto e) { return !a.has_seen(e); });
  for (std::size_t lane = 0; lane < a.last_dots.size(); ++lane)
    result.last_dots[lane] = std::max(a.last_dots[lane], b.last_dots[lane]);
  return result;
}

/// The union by key of two sorted arrays of pairs, with `merge_values(a, b)` for equal keys.
template <class Pair, class MergeValues>
std::vector<Pair> merge_pairs(const std::vector<Pair>& a, const std::vector<Pair>& b,
                              MergeValues merge_values) {
  std::vector<Pair> result;
  result.reserve(a.size() + b.size());
  auto i = a.begin();
  auto j = b.begin();
  while (i != a.end() && j != b.end()) {
    if (const auto order = i->first <=> j->first; order < 0) {
      result.push_back(*i++);
    } else if (order > 0) {
      result.push_back(*j++);
    } else {
      result.emplace_back(i->first, merge_values(i->second, j->second));
      ++i;
      ++j;
    }
  }
  result.insert(result.end(), i, a.end());
  result.insert(result.end(), j, b.end());
  return result;
}

using BaselineMap = std::vector<std::pair<std::string, BaselineCounter>>;

inline BaselineMap make_baseline(const Map<std::string, Counter>& map) {
  BaselineMap entries;
  for (const auto& [name, counter] : map) entries.emplace_back(name, make_baseline(counter));
  return entries;
}

inline BaselineMap merge_baselines(const BaselineMap& a, const BaselineMap& b) {
  return merge_pairs(a, b, [](const auto& x, const auto& y) { return merge_baselines(x, y); });
}

/// A feed from which nothing was erased.
using BaselineFeed = std::vector<std::pair<std::pair<std::int64_t, std::uint64_t>, std::string>>;

inline BaselineFeed make_baseline(const Feed<std::string>& feed) {
  BaselineFeed entries;
  for (const auto& [position, value] : feed.views())
    entries.emplace_back(std::pair(position.time, position.id), value);
  return entries;
}

inline BaselineFeed merge_baselines(const BaselineFeed& a, const BaselineFeed& b) {
  return merge_pairs(a, b, [](const std::string& x, const std::string& y) -> const std::string& {
    return std::max(x, y);
  });
}

/// A full board, by negated score and member. Unlike a `TopK`, it has no index by member.
using BaselineTopK = std::vector<std::pair<std::int64_t, std::string>>;

inline BaselineTopK make_baseline(const TopK<std::string>& board) {
  BaselineTopK entries;
  for (const auto& [member, score] : board.views()) entries.emplace_back(-score, member);
  return entries;
}

inline BaselineTopK merge_baselines(const BaselineTopK& a, const BaselineTopK& b) {
  BaselineTopK result;
  result.reserve(a.size());
  absl::flat_hash_set<std::string_view> members(a.size());
  for (auto i = a.begin(), j = b.begin();
       result.size() < a.size() && (i != a.end() || j != b.end());) {
    const auto& entry = j == b.end() || (i != a.end() && *i < *j) ? *i++ : *j++;
    if (members.insert(entry.second).second) result.push_back(entry);
  }
  return result;
}

/// The number of states is a power of two.
template <class Baseline>
Baseline merge_all_baselines(std::span<const Baseline> states) {
  if (states.size() == 2) return merge_baselines(states[0], states[1]);
  return merge_baselines(merge_all_baselines(states.first(states.size() / 2)),
                         merge_all_baselines(states.subspan(states.size() / 2)));
}

template <class Result, class Baseline>
bool is_same_state(const Result& result, const Baseline& expected) {
  if constexpr (std::is_same_v<Result, Baseline>) {
    return result == expected;
  } else {
    return std::equal(expected.begin(), expected.end(), result.begin(), result.end());
  }
}

}  // namespace splitkey::bench

BOOST_IS_BITWISE_SERIALIZABLE(splitkey::bench::BaselineLane)
BOOST_IS_BITWISE_SERIALIZABLE(splitkey::bench::BaselineSet::Entry)
