#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "splitkey/algebra/error.hpp"
#include "splitkey/keys/detail/process.hpp"

namespace splitkey {

/// How a write ended.
enum class Outcome : std::uint8_t {
  applied,   ///< it counts exactly once
  rejected,  ///< it does not count
  unknown,   ///< it counts once or not at all; sending it anew could count it twice
};

namespace detail {

/// Where the end of a write is announced. The other members are set before `ended`.
struct Receipt {
  std::atomic<int> ended = 0;
  Outcome outcome = Outcome::applied;
  std::exception_ptr error;
  std::optional<std::int64_t> sum;  ///< the answer to an add; empty if its limit turned it down
  std::uint64_t generation = 0;     ///< of the row that answered an add
  bool from_only_row = false;
  OwnerProcess owner;

  void wait() const { ended.wait(0, std::memory_order_acquire); }
};

}  // namespace detail

/// A write that may not have ended yet. It is cheap to copy, and may be dropped. In a child
/// process, a write that had not ended before the `fork` has the outcome `unknown`.
class Ticket {
 public:
  explicit Ticket(std::shared_ptr<const detail::Receipt> receipt) : receipt_(std::move(receipt)) {}

  /// Whether the write has ended. Does not wait.
  [[nodiscard]] bool ready() const { return has_ended() || !receipt_->owner.is_current(); }

  /// Waits, and says how the write ended.
  [[nodiscard]] Outcome outcome() const {
    if (!has_ended() && !receipt_->owner.is_current()) return Outcome::unknown;
    receipt_->wait();
    return receipt_->outcome;
  }

  /// Waits, and throws what the blocking call would have thrown.
  void get() const {
    if (outcome() == Outcome::applied) return;
    if (has_ended()) std::rethrow_exception(receipt_->error);
    throw UnknownOutcome(
        "the write began before a fork; only the parent process learns its outcome");
  }

 private:
  [[nodiscard]] bool has_ended() const {
    return receipt_->ended.load(std::memory_order_acquire) != 0;
  }

  std::shared_ptr<const detail::Receipt> receipt_;
};

}  // namespace splitkey
