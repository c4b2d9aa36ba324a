#pragma once

#include <future>
#include <vector>

namespace splitkey::test {

/// Runs `work(0)` to `work(count - 1)` at once, and passes on what they throw.
template <class Work>
void in_parallel(int count, Work work) {
  std::vector<std::future<void>> running;
  running.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) running.push_back(std::async(std::launch::async, work, i));
  for (auto& one : running) one.get();
}

}  // namespace splitkey::test
