#pragma once

#include <atomic>
#include <thread>

namespace splitkey::detail {

/// A lock for a few instructions' work. It takes one atomic operation where a mutex takes two,
/// which is a third of the cost of an async add.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) {
      while (held_.load(std::memory_order_relaxed)) std::this_thread::yield();
    }
  }

  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace splitkey::detail
