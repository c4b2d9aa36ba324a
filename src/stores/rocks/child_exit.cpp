#include "stores/rocks/child_exit.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>

extern "C" void* __dso_handle;  // NOLINT(bugprone-reserved-identifier)

namespace splitkey::detail {
namespace {

std::atomic<pid_t> timer_process = 0;  // whose timer thread is running
std::atomic<int> guard_count = 0;

// It is registered after RocksDB's timer, and so runs just before that timer's destructor. It ends
// the process early, but first runs the program's own remaining destructors and exit handlers.
void finish_exit_in_child(int status, void* /*argument*/) {
  if (guard_count == 0 || timer_process == getpid()) return;
  abi::__cxa_finalize(static_cast<void*>(&__dso_handle));
  std::cout.flush();
  static_cast<void>(std::fflush(nullptr));
  _exit(status);
}

}  // namespace

ChildExitGuard::ChildExitGuard() {
  [[maybe_unused]] static const int kRegistered = on_exit(finish_exit_in_child, nullptr);
  if (guard_count++ == 0) timer_process = getpid();
}

ChildExitGuard::~ChildExitGuard() { --guard_count; }

}  // namespace splitkey::detail
