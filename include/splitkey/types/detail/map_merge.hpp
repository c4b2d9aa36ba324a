#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/base/merge_kernel.hpp"
#include "splitkey/base/text_comparator.hpp"
#include "splitkey/base/tree_builder.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey::detail {

/// A name and its abbreviation, so that most comparisons in a search read no text.
struct AbbreviatedName {
  Uint128 abbreviation;
  std::string_view text;

  friend bool operator==(const AbbreviatedName& a, const AbbreviatedName& b) {
    return a.text == b.text;
  }
  [[gnu::always_inline]] friend bool operator<(const AbbreviatedName& a, const AbbreviatedName& b) {
    if (a.abbreviation == b.abbreviation) [[unlikely]]
      return a.text < b.text;
    return a.abbreviation < b.abbreviation;
  }
};

template <class K, class V>
struct MapLayout {
  using Record = std::pair<K, V>;
  static constexpr std::size_t kInlineCapacity = 0;

  static ViewOf<K> make_key(ViewOf<K> name) { return name; }
  static ViewOf<K> get_key(const Record& entry) { return entry.first; }
  static Order compare(const Record& left, const Record& right) {
    return UnionPolicy<MapLayout>::compare(left, right);
  }
  static Record copy_record(const Record& entry) { return entry; }
};

// A `std::string` of this library owns at least `kAbbreviationSize` bytes, whatever its size.
#if defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI
template <class V>
struct MapLayout<std::string, V> {
  using Record = std::pair<std::string, V>;
  static constexpr std::size_t kInlineCapacity = 0;

  static AbbreviatedName make_key(std::string_view name) {
    return {abbreviate_unpadded_text(name), name};
  }
  static AbbreviatedName get_key(const Record& entry) {
    return {abbreviate_text(entry.first.data(), entry.first.size()), entry.first};
  }

  [[gnu::always_inline]] static Order compare(const Record& left, const Record& right) {
    return TextComparator().compare(left.first, right.first);
  }

  [[gnu::always_inline]] static Record copy_record(const Record& entry) {
    return entry.first.size() < kAbbreviationSize ? copy_with_short_name(entry) : Record(entry);
  }

 private:
  // A copy of fixed size has no branch on the size.
  [[gnu::always_inline]] static Record copy_with_short_name(const Record& entry) {
    Record copy(std::piecewise_construct, std::tuple(entry.first.data(), kAbbreviationSize - 1),
                std::tie(entry.second));
    copy.first.erase(entry.first.size());
    return copy;
  }
};
#endif

/// The entries of both maps, with the values of each common name merged.
template <class Layout>
Tree<Layout> merge_map_entries(const Tree<Layout>& left_entries,
                               const Tree<Layout>& right_entries) {
  using Entry = RecordOf<Layout>;
  // Larger than inserts make them, since that takes fewer allocations.
  constexpr std::size_t kLeafSize = 4 * Tree<Layout>::kLeafSize;
  struct Match {
    std::size_t index;
    const Entry* right;
  };
  TreeReader left(left_entries);
  TreeReader right(right_entries);
  LeafList<Layout> leaves;
  MergePrefetcher prefetcher;
  for (const auto run : {left.get_run(), right.get_run()})
    prefetch_lines(reinterpret_cast<std::uintptr_t>(run.data()), run.size_bytes() / kCacheLineSize);
  // Each leaf is planned and then filled, so that no branch depends on the order of two names.
  std::array<const Entry*, kLeafSize> sources;
  std::array<Match, kLeafSize> matches;
  while (!left.is_at_end() || !right.is_at_end()) {
    std::size_t size = 0;
    std::size_t match_count = 0;
    while (size < kLeafSize && !left.is_at_end() && !right.is_at_end()) {
      prefetcher.set_positions(left, right);
      InputCursor a(left.get_run());
      InputCursor b(right.get_run());
      for (; size < kLeafSize && a.next != a.end && b.next != b.end; ++size) {
        prefetcher.left.prefetch_counterparts(a.next, 1);
        prefetcher.right.prefetch_counterparts(b.next, 1);
        const Order order = Layout::compare(*a.next, *b.next);
        sources[size] = select_pointer(order.is_greater, b.next, a.next);
        matches[match_count] = {size, b.next};
        match_count -= order.is_equal();
        a.next = advance_if(~order.is_greater, a.next);
        b.next = advance_if(~order.is_less, b.next);
      }
      left.skip(left.get_run().size() - a.size());
      right.skip(right.get_run().size() - b.size());
    }
    for (auto& rest = left.is_at_end() ? right : left; size < kLeafSize && !rest.is_at_end();
         rest.skip(1))
      sources[size++] = rest.get_run().data();

    auto leaf = generate_leaf<Layout>(
        size, [source = sources.data()]() mutable { return Layout::copy_record(**source++); });
    for (const Match match : std::span(matches).first(match_count))
      merge_into(get_elements<Entry>(leaf.get())[match.index].second, match.right->second);
    leaves.push_back(std::move(leaf));
  }
  return leaves.finish();
}

}  // namespace splitkey::detail
