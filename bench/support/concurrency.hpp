#pragma once

#include <cstddef>
#include <thread>
#include <vector>

namespace splitkey::bench {

/// Has each of `thread_count` threads call `run(thread_index)` `call_count` times.
template <class Run>
void run_on_threads(std::size_t thread_count, int call_count, const Run& run) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (std::size_t index = 0; index < thread_count; ++index) {
    threads.emplace_back([&, index] {
      for (int i = 0; i < call_count; ++i) run(index);
    });
  }
}

}  // namespace splitkey::bench
