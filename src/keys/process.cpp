#include "splitkey/keys/detail/process.hpp"

#include <pthread.h>

#include <new>

namespace splitkey::detail {

std::atomic<std::uint32_t> OwnerProcess::total_forks_ = 0;

void OwnerProcess::watch_forks() {
  static const int kError = pthread_atfork(nullptr, nullptr, [] { ++total_forks_; });
  if (kError != 0) throw std::bad_alloc();
}

}  // namespace splitkey::detail
