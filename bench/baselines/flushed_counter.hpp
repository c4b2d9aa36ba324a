#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace splitkey::bench {

/// An atomic counter that a thread writes to a store every millisecond. It reports no outcome to a
/// caller, and cannot retry a write without risking a repeat.
class FlushedCounter {
 public:
  explicit FlushedCounter(std::function<void(std::int64_t)> store_amount)
      : store_amount_(std::move(store_amount)) {}

  void add(std::int64_t amount) { pending_.fetch_add(amount, std::memory_order_relaxed); }

  void flush() {
    const std::scoped_lock lock(mutex_);
    if (const std::int64_t amount = pending_.exchange(0); amount != 0) store_amount_(amount);
  }

 private:
  std::function<void(std::int64_t)> store_amount_;
  std::atomic<std::int64_t> pending_ = 0;
  std::mutex mutex_;
  std::jthread flusher_{[this](const std::stop_token& token) {
    for (; !token.stop_requested(); flush())
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }};
};

}  // namespace splitkey::bench
