#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "splitkey/types.hpp"

namespace splitkey::cli {

/// Deals the rows of each key among its partials, in memory that follows the keys.
///
/// Which keys are hot is known only at the end, so all are dealt until that takes too many
/// partials. From then on only those near the threshold are, and the rest keep one partial.
template <class Partial>
class Fold {
 public:
  struct Entry {
    std::uint64_t rows = 0;
    Partial first{};
    std::vector<Partial> others;

    /// Folds the others into the first.
    void collapse() {
      for (const Partial& other : std::exchange(others, {})) {
        if constexpr (Mergeable<Partial>) {
          first.merge(other);
        } else {
          first.combine(other);
        }
      }
    }
  };

  explicit Fold(std::size_t sub_keys) : sub_keys_(sub_keys) {}

  /// The partial for a key's next row.
  Partial& next(std::string_view key) {
    auto found = entries_.find(key);
    if (found == entries_.end()) found = entries_.emplace(key, Entry{}).first;
    Entry& entry = found->second;
    ++rows_;
    ++entry.rows;
    if (sub_keys_ == 1) return entry.first;
    if (partials_ > most_partials_) economize();
    const std::size_t turn = (entry.rows - 1) % sub_keys_;
    if (turn == 0 || (frugal_ && !is_warm(entry))) return entry.first;
    if (entry.others.size() < turn) {
      partials_ += turn - entry.others.size();
      entry.others.resize(turn);
    }
    return entry.others[turn - 1];
  }

  /// Whether a key has 1% of the rows or more.
  [[nodiscard]] bool is_hot(const Entry& entry) const { return entry.rows * 100 >= rows_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }

  /// The keys, in byte order.
  [[nodiscard]] std::vector<std::pair<std::string_view, Entry*>> sorted() {
    std::vector<std::pair<std::string_view, Entry*>> all;
    all.reserve(entries_.size());
    for (auto& [key, entry] : entries_) all.emplace_back(key, &entry);
    std::ranges::sort(all);
    return all;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
    using is_avalanching = void;
  };

  [[nodiscard]] bool is_warm(const Entry& entry) const { return entry.rows * 400 >= rows_; }

  void economize() {
    frugal_ = true;
    partials_ = 0;
    for (auto& [key, entry] : entries_) {
      if (!is_warm(entry)) entry.collapse();
      partials_ += entry.others.size();
    }
    most_partials_ = std::max(most_partials_, 2 * partials_);
  }

  boost::unordered_flat_map<std::string, Entry, Hash, std::equal_to<>> entries_;
  std::size_t sub_keys_;
  std::uint64_t rows_ = 0;
  std::size_t partials_ = 0;
  std::size_t most_partials_ = 500'000;
  bool frugal_ = false;
};

}  // namespace splitkey::cli
