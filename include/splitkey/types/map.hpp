#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/base/multiway_merge.hpp"
#include "splitkey/types/detail/map_merge.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey {

/// A mergeable value for each of many names: reactions by emoji. Names are never removed.
///
/// It is mergeable if `V` is. For a delta, pass the value's: `map[k].add(lane, 1, &delta[k])`.
template <Member K, class V>
class Map {
 public:
  using value_type = std::pair<K, V>;

  Map() = default;
  // A copy shares no leaf, since a reference from `operator[]` could then change both maps.
  Map(const Map& other)
      : entries_(detail::generate_tree<Layout>(other.size(), [next = other.begin()]() mutable {
          return Layout::copy_record(*next++);
        })) {}
  Map(Map&&) noexcept = default;
  Map& operator=(const Map& other) { return this == &other ? *this : *this = Map(other); }
  Map& operator=(Map&&) noexcept = default;
  ~Map() = default;

  /// The value of a name, which starts as the identity. Adding a name invalidates references.
  V& operator[](detail::ViewOf<K> name) {
    const auto key = Layout::make_key(name);
    const auto cursor = entries_.seek(key);
    return (entries_.is_at(cursor, key) ? entries_.edit(cursor)
                                        : entries_.insert(cursor, {K(name), V{}}))
        .second;
  }

  void merge(const Map& other) {
    if (this == &other) return;
    if (std::is_nothrow_copy_constructible_v<V> && !entries_.prefers_point_updates(other.size())) {
      if (!merge_known_names(other)) entries_ = detail::merge_map_entries(entries_, other.entries_);
    } else {
      for (const auto& [name, value] : other) merge_into((*this)[name], value);
    }
  }

  static Map merge_many(std::span<const Map* const> maps) {
    return Map(merge_entry_trees(detail::ProjectedPointers<Entries>(maps, get_entries).get()));
  }
  static Map merge_many(std::span<const Map* const> maps, detail::TaskRunner& runner) {
    return Map(detail::merge_by_range(detail::ProjectedPointers<Entries>(maps, get_entries).get(),
                                      runner, merge_entry_trees));
  }

  /// For codecs: a map of `size` entries, which `get_next()` returns in ascending order of name.
  template <class GetNext>
  static Map of_ascending(std::size_t size, GetNext get_next) {
    return Map(detail::generate_tree<Layout>(size, get_next));
  }

  /// The value of a name, or null.
  [[nodiscard]] const V* find(detail::ViewOf<K> name) const {
    const value_type* entry = entries_.find(Layout::make_key(name));
    return entry != nullptr ? &entry->second : nullptr;
  }

  /// The value of a name. Throws `InvalidArgument` if there is none.
  [[nodiscard]] const V& at(detail::ViewOf<K> name) const {
    if (const V* value = find(name)) return *value;
    throw InvalidArgument("the map has no such name");
  }

  [[nodiscard]] bool contains(detail::ViewOf<K> name) const { return find(name) != nullptr; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  /// In ascending order of name.
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  friend bool operator==(const Map&, const Map&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Map& map) {
    return detail::print_all(out, map);
  }

 private:
  using Layout = detail::MapLayout<K, V>;
  using Entries = detail::Tree<Layout>;
  using Reader = detail::TreeReader<Layout>;

  explicit Map(Entries entries) : entries_(std::move(entries)) {}

  static const Entries& get_entries(const Map& map) { return map.entries_; }

  /// Merges in place, which keeps references valid. Returns false at the first name that is new.
  bool merge_known_names(const Map& other) {
    if (other.size() > size()) return false;
    Reader target(entries_);
    for (Reader source(other.entries_); !source.is_at_end(); target.skip(1)) {
      if (target.is_at_end()) return false;
      const value_type& entry = target.get_run().front();
      const detail::Order order = Layout::compare(entry, source.get_run().front());
      if (order.is_greater != 0) return false;
      if (order.is_less != 0) continue;
      merge_into(const_cast<V&>(entry.second), source.get_run().front().second);
      source.skip(1);
    }
    return true;
  }

  static Entries merge_entry_trees(std::span<const Entries* const> trees) {
    return detail::merge_pairwise(trees, detail::merge_map_entries<Layout>);
  }

  Entries entries_;
};

template <Member K, class V>
inline constexpr bool enable_merge<Map<K, V>> = is_mergeable_v<V>;

template <Member K, class V>
struct RequireMergeable<Map<K, V>> : RequireMergeable<V> {};

}  // namespace splitkey
