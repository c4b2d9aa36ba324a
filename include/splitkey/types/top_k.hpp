#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/base/multiway_reader.hpp"
#include "splitkey/base/tree_builder.hpp"
#include "splitkey/types/detail/score_index.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey {

template <class T>
struct TopKEntry {
  T member;
  std::int64_t score;

  friend bool operator==(const TopKEntry&, const TopKEntry&) = default;
  /// Whether `a` ranks before `b`.
  friend bool operator<(const TopKEntry& a, const TopKEntry& b) {
    if (a.score == b.score) return a.member < b.member;
    return a.score > b.score;
  }
  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const TopKEntry& entry) {
    detail::print(out, entry.member);
    return out << ": " << entry.score;
  }
};

namespace detail {

template <class T>
struct RankingLayout {
  using Record = TopKEntry<ViewOf<T>>;
  using Object = TopKEntry<T>;
  static constexpr std::size_t kInlineCapacity = 0;

  static Record get_key(const Record& entry) { return entry; }
  static std::string_view& get_text(Record& entry)
    requires std::same_as<T, std::string>
  {
    return entry.member;
  }
  static void append_objects(const Record& entry, std::vector<Object>& objects) {
    objects.push_back({T(entry.member), entry.score});
  }
};

template <class T>
struct RankingPolicy : UnionPolicy<RankingLayout<T>> {
  using Record = RecordOf<RankingLayout<T>>;

  [[gnu::always_inline]] static Order compare(const Record& left, const Record& right) {
    if (left.score != right.score)
      return {to_mask(left.score > right.score), to_mask(left.score < right.score)};
    const auto order = left.member <=> right.member;
    return {to_mask(order < 0), to_mask(order > 0)};
  }
};

}  // namespace detail

/// A leaderboard: the members with the highest best scores. Of equal scores, the lesser member
/// ranks first. A merge of two capacities has the smaller.
///
/// It keeps each member's best score and not a sum, since the top of summed scores cannot be told
/// from the partials' tops.
template <Member T>
class TopK {
 public:
  static constexpr std::size_t kDefaultCapacity = 100;

  using Entry = TopKEntry<T>;
  using EntryView = TopKEntry<detail::ViewOf<T>>;
  using value_type = Entry;

  /// The identity. It takes the capacity of what is merged into it, or else the default.
  TopK() = default;
  explicit TopK(std::size_t capacity) : capacity_(capacity) {
    if (capacity == 0) throw InvalidArgument("a TopK needs a capacity of at least 1");
  }

  void update(detail::ViewOf<T> member, std::int64_t score, TopK* delta = nullptr) {
    capacity_ = capacity();
    if (delta == nullptr) return add_score({member, score});
    const T copy(member);  // `member` may view an entry that is about to be erased
    add_score({copy, score});
    delta->limit_capacity(capacity_);
    delta->add_score({copy, score});
  }

  void merge(const TopK& other) {
    if (this == &other || !other.has_capacity()) return;
    if (!ranking_.prefers_point_updates(other.size())) {
      const TopK* const inputs[] = {this, &other};
      *this = merge_many(inputs);
      return;
    }
    limit_capacity(other.capacity_);
    for (const EntryView& entry : other.views()) add_score(entry);
  }

  static TopK merge_many(std::span<const TopK* const> leaderboards) {
    std::size_t capacity = 0;
    std::size_t entry_count = 0;
    detail::MultiwayReader<Layout, detail::RankingPolicy<T>> reader(leaderboards.size());
    for (const TopK* leaderboard : leaderboards) {
      if (leaderboard->has_capacity())
        capacity =
            capacity == 0 ? leaderboard->capacity_ : std::min(capacity, leaderboard->capacity_);
      entry_count += leaderboard->size();
      reader.add_tree(leaderboard->ranking_);
    }
    const auto read_entries = [&](std::span<EntryView> output) {
      return reader.read_records(output);
    };
    return of_ranked(capacity, std::min(capacity, entry_count), read_entries,
                     detail::TextSource::kLeaf);
  }

  /// For codecs: a leaderboard of at most `max_size` entries. `read_entries(output)` writes the
  /// next ones, best first, and returns their number, or 0 at the end. Each member counts the first
  /// time.
  template <class ReadEntries>
  static TopK of_ranked(std::size_t capacity, std::size_t max_size, ReadEntries read_entries,
                        detail::TextSource source = detail::TextSource::kExternal) {
    // Reading, hashing and probing are separate loops, so that a mispredicted probe delays no
    // other.
    constexpr std::size_t kBatchSize = 128;
    TopK leaderboard;
    leaderboard.capacity_ = capacity;
    leaderboard.scores_.reserve(max_size);
    detail::SmallVector<EntryView, 2 * kBatchSize> ranking(max_size + kBatchSize);
    std::uint32_t hashes[kBatchSize];
    std::size_t size = 0;
    while (size < max_size) {
      const EntryView* const batch = ranking.data() + size;
      const std::size_t count =
          read_entries(std::span(ranking.data() + size, std::min(kBatchSize, max_size - size + 4)));
      if (count == 0) break;
      for (std::size_t i = 0; i < count; ++i)
        hashes[i] = detail::hash_member(batch[i].member, source);
      for (std::size_t i = 0; i < count && size < max_size; ++i) {
        const EntryView entry = batch[i];
        const Slot& slot = leaderboard.scores_.find_slot(
            hashes[i], [&](const Slot& s) { return ranking[s.rank].member == entry.member; });
        if (slot.hash != 0) continue;
        leaderboard.scores_.insert(slot, hashes[i], entry.score, size);
        ranking[size++] = entry;
      }
    }
    leaderboard.ranking_ = detail::build_tree<Layout>(std::span(ranking.data(), size), source);
    return leaderboard;
  }

  /// A member's best score, if it is on the leaderboard.
  [[nodiscard]] std::optional<std::int64_t> score(detail::ViewOf<T> member) const {
    if (ranking_.empty()) return std::nullopt;
    const Slot& slot = scores_.find_slot(detail::hash_member(member), [&](const Slot& s) {
      return ranking_.find({member, s.score}) != nullptr;
    });
    return slot.hash != 0 ? std::optional(slot.score) : std::nullopt;
  }

  /// False only in the identity.
  [[nodiscard]] bool has_capacity() const { return capacity_ != 0; }
  [[nodiscard]] std::size_t capacity() const {
    return has_capacity() ? capacity_ : kDefaultCapacity;
  }
  [[nodiscard]] std::size_t size() const { return ranking_.size(); }
  /// Best first. For strings these construct the `Entry` objects, which the leaderboard then keeps.
  [[nodiscard]] auto begin() const { return ranking_.begin(); }
  [[nodiscard]] auto end() const { return ranking_.end(); }
  /// The entries as `EntryView`s, best first. It allocates nothing.
  [[nodiscard]] auto views() const { return ranking_.get_records(); }

  friend bool operator==(const TopK& a, const TopK& b) {
    return a.capacity_ == b.capacity_ && a.ranking_ == b.ranking_;
  }

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const TopK& leaderboard) {
    return detail::print_all(out, leaderboard.views());
  }

 private:
  using Layout = detail::RankingLayout<T>;
  using Slot = detail::ScoreIndex::Slot;

  [[nodiscard]] EntryView get_last_entry() const {
    return detail::get_last_key<Layout>(ranking_.get_root());
  }

  void add_score(const EntryView& entry) {
    if (size() == capacity_ && get_last_entry() < entry) return;
    const std::optional<std::int64_t> best = score(entry.member);
    if (best >= entry.score) return;
    const std::uint32_t hash = detail::hash_member(entry.member);
    scores_.reserve(size() + 1);
    const detail::ViewOf<T> member = ranking_.insert(ranking_.seek(entry), entry).member;
    if (best) remove_entry({member, *best});
    scores_.insert(scores_.find_slot(hash, [](const Slot&) { return false; }), hash, entry.score);
    limit_capacity(capacity_);
  }

  void remove_entry(const EntryView& entry) {
    const std::uint32_t hash = detail::hash_member(entry.member);
    ranking_.erase(ranking_.seek(entry));
    scores_.erase(hash, entry.score);
  }

  void limit_capacity(std::size_t capacity) {
    capacity_ = has_capacity() ? std::min(capacity_, capacity) : capacity;
    while (size() > capacity_) remove_entry(get_last_entry());
  }

  std::size_t capacity_ = 0;
  detail::Tree<Layout> ranking_;
  detail::ScoreIndex scores_;
};

template <Member T>
inline constexpr bool enable_merge<TopK<T>> = true;

}  // namespace splitkey
