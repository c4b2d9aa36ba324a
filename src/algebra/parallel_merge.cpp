#include "splitkey/algebra/parallel_merge.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <thread>

namespace splitkey::detail {

void ExecutorTaskRunner::run_erased(std::size_t task_count, const void* task, Invoke invoke) {
  // A job may outlive this call, and then touches only this.
  struct Progress {
    std::atomic<std::size_t> next_index = 0;
    std::atomic<std::size_t> finished_count = 0;
    std::atomic_flag has_error;
    std::exception_ptr error;

    void record_error() {
      if (!has_error.test_and_set()) error = std::current_exception();
    }
  };
  const auto progress = std::make_shared<Progress>();
  const auto run_unclaimed_tasks = [=] {
    for (std::size_t index = 0; (index = progress->next_index++) < task_count;) {
      try {
        if (!progress->has_error.test()) invoke(task, index);
      } catch (...) {
        progress->record_error();
      }
      if (++progress->finished_count == task_count) progress->finished_count.notify_one();
    }
  };

  static const std::size_t kThreadCount = std::max(std::thread::hardware_concurrency(), 2U);
  try {
    for (std::size_t i = 1; i < std::min(task_count, kThreadCount); ++i)
      submit_(run_unclaimed_tasks);
  } catch (...) {
    progress->record_error();
  }
  run_unclaimed_tasks();
  for (std::size_t count = 0; (count = progress->finished_count) < task_count;)
    progress->finished_count.wait(count);
  if (progress->error) std::rethrow_exception(std::exchange(progress->error, nullptr));
}

}  // namespace splitkey::detail
