#pragma once

// Sorts records by way of 64-bit words: the leading bits in which their keys differ, above their
// indexes. A word moves through a merge several times faster than a record does.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "splitkey/base/merge_kernel.hpp"
#include "splitkey/base/small_vector.hpp"
#include "splitkey/base/text_comparator.hpp"

namespace splitkey::detail {

/// It is fastest if the words are in long ascending runs.
void sort_distinct_words(std::span<std::uint64_t> words);

/// The integer or text that orders records first: `Layout::get_leading_key`, or else the key.
template <class Layout>
auto get_leading_key(const RecordOf<Layout>& record) {
  if constexpr (requires { Layout::get_leading_key(record); }) {
    return Layout::get_leading_key(record);
  } else {
    return Layout::get_key(record);
  }
}

/// Sets a word for each record, whose bits above `index_bit_count` are in the order of the keys.
/// Returns false if those bits are all equal.
template <class Layout>
bool abbreviate_records(std::span<const RecordOf<Layout>> records, int index_bit_count,
                        std::uint64_t* words) {
  using Key = decltype(get_leading_key<Layout>(records[0]));
  const Key first_key = get_leading_key<Layout>(records[0]);
  [[maybe_unused]] std::size_t prefix_size = 0;
  if constexpr (std::is_same_v<Key, std::string_view>) {
    prefix_size = first_key.size();
    for (const auto& record : records)
      prefix_size =
          get_common_prefix_size(first_key.substr(0, prefix_size), get_leading_key<Layout>(record));
  }
  const auto abbreviate = [&](Key key) {
    if constexpr (std::is_same_v<Key, std::string_view>) {
      return abbreviate_text(key.data() + prefix_size, key.size() - prefix_size);
    } else {
      constexpr Uint128 kSignBit = Uint128{Key(-1) < Key(1)} << (8 * sizeof(Key) - 1);
      return static_cast<Uint128>(key) + kSignBit;
    }
  };
  Uint128 differences = 0;
  for (const auto& record : records)
    differences |= abbreviate(get_leading_key<Layout>(record)) ^ abbreviate(first_key);
  if (differences == 0) return false;
  const auto high = static_cast<std::uint64_t>(differences >> 64);
  const int shift = high != 0 ? std::countl_zero(high)
                              : 64 + std::countl_zero(static_cast<std::uint64_t>(differences));
  for (std::size_t i = 0; i < records.size(); ++i) {
    const auto bits =
        static_cast<std::uint64_t>(abbreviate(get_leading_key<Layout>(records[i])) << shift >> 64);
    words[i] = bits >> index_bit_count << index_bit_count | i;
  }
  return true;
}

/// Writes the records in order, and of those with one key only the preferred. Returns the end of
/// the output. Their text must be in leaves.
template <class Policy, class Record>
Record* sort_records(const Policy& policy, std::span<const Record> records, Record* output,
                     int depth = 0) {
  using Layout = typename Policy::Layout;
  constexpr int kMaxDepth = 8;
  const auto index_bit_count = static_cast<int>(std::bit_width(records.size()));
  SmallVector<std::uint64_t> words(records.size());
  if (records.size() <= 16 || depth == kMaxDepth ||
      !abbreviate_records<Layout>(records, index_bit_count, words.data())) {
    Record* const end = std::copy(records.begin(), records.end(), output);
    std::sort(output, end, [](const Record& a, const Record& b) {
      return Layout::get_key(a) < Layout::get_key(b);
    });
    for (const Record& record : std::span(output + 1, end)) {
      if (Layout::get_key(*output) < Layout::get_key(record)) {
        *++output = record;
      } else if (policy.is_preferred(record, *output)) {
        *output = record;
      }
    }
    return output + 1;
  }

  words.resize(records.size());
  sort_distinct_words(words);
  const std::uint64_t index_mask = (std::uint64_t{1} << index_bit_count) - 1;
  SmallVector<Record> group;
  for (const std::uint64_t *next = words.begin(), *end = words.end(); next != end;) {
    const std::uint64_t* const first = next++;
    while (next != end && (*next ^ *first) <= index_mask) ++next;
    if (next - first == 1) {
      *output++ = records[*first & index_mask];
    } else if (next - first == 2) {
      ArrayCursor<Record> cursor{output};
      Policy pair_policy = policy;
      merge_short_arrays<Policy, Record>(pair_policy, records.subspan(first[0] & index_mask, 1),
                                         records.subspan(first[1] & index_mask, 1), cursor);
      output = cursor.next;
    } else {
      group.resize(0);
      for (const std::uint64_t word : std::span(first, next))
        group.push_back(records[word & index_mask]);
      output = sort_records(policy, std::span<const Record>(group), output, depth + 1);
    }
  }
  return output;
}

}  // namespace splitkey::detail
