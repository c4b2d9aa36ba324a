#pragma once

#include "base/environment.hpp"

namespace splitkey::detail {

/// The deadline of one call, and the growing pauses between its attempts.
class Backoff {
 public:
  explicit Backoff(Micros timeout, Environment& environment = get_system_environment())
      : environment_(&environment), deadline_(environment.elapsed() + timeout) {}

  [[nodiscard]] Micros left() const { return deadline_ - environment_->elapsed(); }
  [[nodiscard]] bool expired() const { return left() <= Micros{0}; }
  /// Sleeps, at most until the deadline. If `throttled`, the pauses are far longer, which lowers
  /// the load on the store and lets a move proceed.
  void pause(bool throttled = false);
  /// Pauses, and returns whether there is time for another attempt.
  [[nodiscard]] bool wait_for_retry(bool throttled = false);

 private:
  Environment* environment_;
  Micros deadline_;
  Micros pause_{200};
};

}  // namespace splitkey::detail
