#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "splitkey/types.hpp"

namespace splitkey::bench {

using Random = std::mt19937_64;

template <class T>
using Arrays = std::vector<std::vector<T>>;

/// Builds a state by single writes, and collects their deltas in two halves.
template <class T>
struct Recorder {
  /// The delta to pass to the next write.
  T* get_delta() { return &halves.at(write_count++ % 2); }

  T state;
  std::array<T, 2> halves;
  std::size_t write_count = 0;
};

/// `array_count` arrays of about `size` values, in random order. Half of each one's values are in
/// one other array too.
template <class MakeValue>
auto make_overlapping_arrays(Random& random, std::size_t array_count, std::size_t size,
                             MakeValue make_value) {
  Arrays<decltype(make_value(random))> arrays(array_count);
  for (std::size_t index = 0; index < array_count; ++index) {
    for (std::size_t i = 0; i < size * 3 / 4; ++i) {
      arrays[index].push_back(make_value(random));
      if (i % 3 == 0)
        arrays[(index + 1 + i / 3 % (array_count - 1)) % array_count].push_back(
            arrays[index].back());
    }
  }
  for (auto& array : arrays) std::ranges::shuffle(array, random);
  return arrays;
}

/// Two arrays of 1 to 4 values each, drawn from the same 6.
template <class MakeValue>
auto make_tiny_arrays(Random& random, MakeValue make_value) {
  std::vector<decltype(make_value(random))> values(6);
  for (auto& value : values) value = make_value(random);
  Arrays<decltype(make_value(random))> arrays(2);
  for (auto& array : arrays) {
    std::ranges::shuffle(values, random);
    array.assign(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(1 + random() % 4));
  }
  return arrays;
}

inline std::uint64_t make_random_id(Random& random) { return random(); }

/// As `Lane::fresh()`, but seeded.
inline Lane make_random_lane(Random& random) { return {random() | std::uint64_t{1} << 63}; }

/// 5 to 15 bytes, so that a `std::string` of it needs no allocation.
inline std::string make_user_name(Random& random) {
  std::string name(5 + random() % 7, ' ');
  for (char& letter : name) letter = static_cast<char>('a' + random() % 26);
  return random() % 2 == 0 ? name : name + std::to_string(random() % 10'000);
}

/// A `GrowSet` for each array.
template <class T>
std::vector<Recorder<GrowSet<T>>> record_grow_sets(const Arrays<T>& arrays) {
  std::vector<Recorder<GrowSet<T>>> sets(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (const T& member : arrays[i]) sets[i].state.insert(member, sets[i].get_delta());
  }
  return sets;
}

}  // namespace splitkey::bench
