#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/base/multiway_merge.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey {

/// An entry's name and its position in a feed. It also serves as a cursor.
struct FeedPosition {
  std::int64_t time = 0;
  std::uint64_t id = 0;

  friend auto operator<=>(const FeedPosition&, const FeedPosition&) = default;
};

template <class T>
struct FeedEntry {
  FeedPosition position;
  T value;

  friend bool operator==(const FeedEntry&, const FeedEntry&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const FeedEntry& entry) {
    out << entry.position.time << '/' << entry.position.id << ": ";
    detail::print(out, entry.value);
    return out;
  }
};

template <class T>
struct FeedPage {
  std::vector<FeedEntry<T>> entries;  ///< newest first
  std::optional<FeedPosition> next;   ///< the cursor of the next page; empty on the last
};

namespace detail {

struct PositionLayout {
  using Record = FeedPosition;
  static constexpr std::size_t kInlineCapacity = 0;

  static Int128 get_key(FeedPosition position) {
    return static_cast<Int128>(
        make_uint128(static_cast<std::uint64_t>(position.time), position.id));
  }
};

template <class T>
struct FeedLayout {
  using Record = FeedEntry<ViewOf<T>>;
  using Object = FeedEntry<T>;
  static constexpr std::size_t kInlineCapacity = std::is_integral_v<T> ? 4 : 0;

  static Int128 get_key(const Record& entry) { return PositionLayout::get_key(entry.position); }
  static std::string_view& get_text(Record& entry)
    requires std::same_as<T, std::string>
  {
    return entry.value;
  }
  static void append_objects(const Record& entry, std::vector<Object>& objects) {
    objects.push_back({entry.position, T(entry.value)});
  }
};

template <class T>
struct FeedPolicy : UnionPolicy<FeedLayout<T>> {
  using Record = RecordOf<FeedLayout<T>>;

  [[gnu::always_inline]] static bool is_preferred(const Record& entry, const Record& other) {
    if constexpr (std::is_integral_v<T>) {
      return other.value < entry.value;
    } else {
      return entry.position == other.position && other.value < entry.value;
    }
  }
};

}  // namespace detail

/// Entries ordered by (time, id): live comments. Copies share memory until one changes.
///
/// An erase is final, and wins even if it arrives before the insert; it keeps 16 bytes for that.
/// Of two values at one position, the greater wins.
template <Member T>
class Feed {
 public:
  using Entry = FeedEntry<T>;
  using EntryView = FeedEntry<detail::ViewOf<T>>;
  using value_type = Entry;

  void insert(FeedPosition position, const T& value, Feed* delta = nullptr) {
    if (delta != nullptr) delta->insert_view({position, value});
    insert_view({position, value});
  }

  void erase(FeedPosition position, Feed* delta = nullptr) {
    if (delta != nullptr) delta->erase(position);
    erased_.insert_if_absent(position);
    live_.erase_key(get_key(position));
  }

  void merge(const Feed& other) {
    if (this == &other) return;
    if (!live_.prefers_point_updates(other.size() + other.erased_.size()) &&
        !erased_.prefers_point_updates(other.size() + other.erased_.size())) {
      const Feed* const inputs[] = {this, &other};
      *this = merge_many(inputs);
      return;
    }
    for (const FeedPosition position : other.erased_) erase(position);
    for (const EntryView& entry : other.views()) insert_view(entry);
  }

  template <std::same_as<detail::TaskRunner>... Runner>
  static Feed merge_many(std::span<const Feed* const> feeds, Runner&... runner) {
    const auto get_live = [](const Feed& feed) -> const Entries& { return feed.live_; };
    const auto get_erased = [](const Feed& feed) -> const Positions& { return feed.erased_; };
    Feed result;
    result.live_ = detail::merge_trees(feeds, get_live, detail::FeedPolicy<T>{}, runner...);
    result.erased_ =
        detail::merge_trees(feeds, get_erased, detail::UnionPolicy<detail::PositionLayout>{});
    result.remove_erased_entries();
    return result;
  }

  /// For codecs: a feed of entries, and of erased positions. Both must strictly ascend.
  static Feed of_ascending(std::span<const EntryView> entries,
                           std::span<const FeedPosition> erased) {
    Feed feed;
    feed.live_ = detail::build_tree<Layout>(entries);
    feed.erased_ = detail::build_tree<detail::PositionLayout>(erased);
    feed.remove_erased_entries();
    return feed;
  }
  static Feed of_ascending(const std::vector<Entry>& entries) {
    std::vector<EntryView> entry_views;
    entry_views.reserve(entries.size());
    for (const Entry& entry : entries) entry_views.push_back({entry.position, entry.value});
    return of_ascending(entry_views, {});
  }

  /// The newest `count` entries, of those before the cursor if there is one.
  [[nodiscard]] FeedPage<T> page(std::size_t count, std::optional<FeedPosition> before = {}) const {
    if (count == 0) throw InvalidArgument("page(): count must be at least 1, got 0");
    FeedPage<T> page;
    page.entries.reserve(std::min(count, size()));
    const auto all = views();
    auto next = before ? live_.get_iterator(live_.seek(get_key(*before))) : all.end();
    while (next != all.begin() && page.entries.size() < count)
      Layout::append_objects(*--next, page.entries);
    if (next != all.begin()) page.next = next->position;
    return page;
  }

  [[nodiscard]] std::size_t size() const { return live_.size(); }
  /// Oldest first. For strings these construct the `Entry` objects, which the feed then keeps.
  [[nodiscard]] auto begin() const { return live_.begin(); }
  [[nodiscard]] auto end() const { return live_.end(); }
  /// The entries as `EntryView`s, oldest first. It allocates nothing.
  [[nodiscard]] auto views() const { return live_.get_records(); }
  /// The positions that were erased, in ascending order.
  [[nodiscard]] const auto& erased() const { return erased_; }

  friend bool operator==(const Feed&, const Feed&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Feed& feed) {
    return detail::print_all(out, feed.views());
  }

 private:
  using Layout = detail::FeedLayout<T>;
  using Entries = detail::Tree<Layout>;
  using Positions = detail::Tree<detail::PositionLayout>;

  static detail::Int128 get_key(FeedPosition position) {
    return detail::PositionLayout::get_key(position);
  }

  void insert_view(const EntryView& entry) {
    if (erased_.find(get_key(entry.position)) == nullptr)
      live_.upsert(entry, detail::FeedPolicy<T>::is_preferred);
  }

  void remove_erased_entries() {
    if (erased_.empty()) return;
    detail::TreeBuilder<Layout> builder(live_.size());
    auto erased = erased_.begin();
    const auto erased_end = erased_.end();
    for (detail::TreeReader reader(live_); !reader.is_at_end();) {
      const auto run = reader.get_run();
      const EntryView* next = run.data();
      const EntryView* match = run.data() + run.size();
      for (; erased != erased_end && *erased <= run.back().position; ++erased) {
        while (next->position < *erased) ++next;
        if (next->position != *erased) continue;
        match = next;
        ++erased;
        break;
      }
      const bool has_match = match != run.data() + run.size();
      builder.append_from(reader, static_cast<std::size_t>(match - run.data()));
      if (has_match) reader.skip(1);
    }
    live_ = builder.finish();
  }

  Entries live_;
  Positions erased_;
};

template <Member T>
inline constexpr bool enable_merge<Feed<T>> = true;

}  // namespace splitkey
