#pragma once

#include <atomic>
#include <cstdint>

namespace splitkey::detail {

/// Remembers the process that created an object. A child process inherits the object, but not the
/// threads that serve it, and must not use the connections or files that it shares with its parent.
class OwnerProcess {
 public:
  /// Makes later forks visible. It can be called any number of times.
  static void watch_forks();

  [[nodiscard]] bool is_current() const { return fork_count_ == get_fork_count(); }

 private:
  static std::uint32_t get_fork_count() { return total_forks_.load(std::memory_order_relaxed); }

  static std::atomic<std::uint32_t> total_forks_;  // between the first process and this one

  std::uint32_t fork_count_ = get_fork_count();
};

}  // namespace splitkey::detail
