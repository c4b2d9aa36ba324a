#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "splitkey/keys/operations/states.hpp"

namespace splitkey {

template <Member T, bool kWhole>
class Operations<Feed<T>, kWhole> : public detail::Handle {
 public:
  using Handle::Handle;
  using State = Feed<T>;

  void insert(FeedPosition position, detail::ViewOf<T> value) const {
    commit(keeping(position, kLive + detail::to_cell<T>(value)));
  }
  Ticket insert_async(FeedPosition position, detail::ViewOf<T> value) const {
    return post(keeping(position, kLive + detail::to_cell<T>(value)));
  }

  /// Final, even if it comes before the insert.
  void erase(FeedPosition position) const {
    commit(keeping(position, std::string(detail::kTombstone)));
  }
  Ticket erase_async(FeedPosition position) const {
    return post(keeping(position, std::string(detail::kTombstone)));
  }

  /// The newest `count` entries, of those before the cursor if there is one. It reads at most
  /// `count` + 1 from each sub-key, and a cursor stays good across a resize.
  [[nodiscard]] FeedPage<T> page(std::size_t count, std::optional<FeedPosition> before = {}) const {
    const std::size_t limit = std::min<std::size_t>(count, 1 << 30) + 1;
    std::vector<State> newest;
    for (detail::RowContent& row :
         gather(detail::query::Newest{before ? field_of(*before) : "", limit}).rows) {
      newest.push_back(state_of(row));
    }
    return merge_all(newest).page(count);
  }

 protected:
  static detail::Shape shape() { return {detail::type_name<State>(), detail::CellLayout::ordered}; }

  static State state_of(detail::RowContent& row) {
    std::ranges::sort(row.cells, {}, &detail::Cell::field);
    State feed;
    for (const auto& [field, value] : row.cells) {
      detail::require_intact(field.size() == 16 && !value.empty());
      const std::string_view bytes = field;
      const FeedPosition position{detail::from_cell<std::int64_t>(bytes.substr(0, 8)),
                                  detail::from_cell<std::uint64_t>(bytes.substr(8))};
      if (value == detail::kTombstone) {
        feed.erase(position);
      } else {
        feed.insert(position, detail::from_cell<T>(std::string_view(value).substr(1)));
      }
    }
    return feed;
  }

 private:
  static constexpr char kLive = '+';  // below the tombstone

  static std::string field_of(FeedPosition position) {
    return detail::to_cell<std::int64_t>(position.time) +
           detail::to_cell<std::uint64_t>(position.id);
  }

  static detail::Change keeping(FeedPosition position, std::string value) {
    return {{detail::CellOp::Kind::keep_greater, field_of(position), std::move(value)}};
  }
};

}  // namespace splitkey
