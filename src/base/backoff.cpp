#include "base/backoff.hpp"

#include <algorithm>

namespace splitkey::detail {

void Backoff::pause(bool throttled) {
  using std::chrono::milliseconds;
  pause_ = throttled ? std::clamp<Micros>(pause_, milliseconds{25}, milliseconds{1'000})
                     : std::min<Micros>(pause_, milliseconds{50});
  const auto jitter = environment_->random() % static_cast<std::uint64_t>(pause_.count());
  environment_->sleep(std::min(pause_ / 2 + Micros(jitter), std::max(left(), Micros{0})));
  pause_ *= 2;
}

bool Backoff::wait_for_retry(bool throttled) {
  pause(throttled);
  return !expired();
}

}  // namespace splitkey::detail
