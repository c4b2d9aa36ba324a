#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace splitkey::cli {

/// One line on standard error, rewritten in place and erased at the end. Only a terminal gets it.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_ != Clock::time_point{}) static_cast<void>(std::fputs("\r\033[K", stderr));
  }

  template <class... Arguments>
  void show(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!wanted_ || Clock::now() - shown_ < std::chrono::milliseconds{100}) return;
    shown_ = Clock::now();
    fmt::print(stderr, "\r\033[K{}", fmt::format(format, std::forward<Arguments>(arguments)...));
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool wanted_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point shown_;
};

}  // namespace splitkey::cli
