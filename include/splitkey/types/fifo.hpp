#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/types/detail/count.hpp"

namespace splitkey {

/// A first-in, first-out queue. It works on an unsplit key, and cannot be split or merged.
template <class T>
class Fifo {
 public:
  using value_type = T;

  void push(T item) { items_.push_back(std::move(item)); }

  /// Removes and returns the oldest item, if there is one.
  std::optional<T> pop() {
    if (empty()) return std::nullopt;
    std::optional<T> item = std::move(items_[popped_.count++]);
    if (popped_.count > items_.size() / 2) {
      items_.erase(items_.begin(), begin());
      popped_.count = 0;
    }
    return item;
  }

  [[nodiscard]] std::size_t size() const { return items_.size() - popped_.count; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// Oldest first.
  [[nodiscard]] auto begin() const {
    return items_.begin() + static_cast<std::ptrdiff_t>(popped_.count);
  }
  [[nodiscard]] auto end() const { return items_.end(); }

  friend bool operator==(const Fifo& a, const Fifo& b) { return std::ranges::equal(a, b); }

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Fifo& queue) {
    return detail::print_all(out, queue);
  }

 private:
  std::vector<T> items_;
  detail::Count popped_;  // at the front of items_
};

template <class T>
struct RequireMergeable<Fifo<T>> {
  static_assert(is_mergeable_v<Fifo<T>>, SPLITKEY_REFUSE_FIFO);
};

}  // namespace splitkey
