#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <stdexcept>
#include <string>

#include "splitkey/keys/ticket.hpp"

namespace splitkey::simulation {

inline void require(bool promise_kept, const std::string& otherwise) {
  if (!promise_kept) throw std::logic_error(otherwise);
}

inline constexpr std::uint64_t kNever = std::numeric_limits<std::uint64_t>::max();

/// A write, as its client saw it. One whose outcome is unknown never ends.
struct Operation {
  static constexpr int kEveryItem = -1;

  int item = 0;
  std::int64_t effect = 0;  ///< 1 makes the item present and 0 absent; for stock, the amount
  std::uint64_t began = 0;
  std::uint64_t ended = kNever;
  bool rejected = false;

  void end(Outcome outcome, std::uint64_t tick) {
    rejected = outcome == Outcome::rejected;
    if (outcome == Outcome::applied) ended = tick;
  }
};

/// The writes so far, and what they allow a read to show.
class History {
 public:
  Operation& begin(int item, std::int64_t effect, std::uint64_t tick) {
    return operations_.emplace_back(Operation{item, effect, tick});
  }

  /// A read that began at `began` and has just ended may show what any write did, unless another
  /// came wholly after that one and wholly before the read.
  void check_item(int item, bool present, std::uint64_t began) const {
    const auto matters = [&](const Operation& op) {
      return !op.rejected && (op.item == item || op.item == Operation::kEveryItem);
    };
    const auto explains = [&](const Operation& op) {
      return matters(op) && (op.effect == 1) == present &&
             std::ranges::none_of(operations_, [&](const Operation& later) {
               return matters(later) && op.ended < later.began && later.ended < began;
             });
    };
    require(explains({item, 0, 0, 0}) || std::ranges::any_of(operations_, explains),
            "a read shows write " + std::to_string(item) +
                (present ? " though it is gone" : " as lost"));
  }

  /// The least, or the most, that the stock can have been since `began`.
  [[nodiscard]] std::int64_t stock_bound(bool most, std::uint64_t began) const {
    std::int64_t bound = 0;
    for (const Operation& op : operations_) {
      if (!op.rejected && (op.ended < began || (op.effect > 0) == most)) bound += op.effect;
    }
    return bound;
  }

 private:
  std::deque<Operation> operations_;
};

}  // namespace splitkey::simulation
