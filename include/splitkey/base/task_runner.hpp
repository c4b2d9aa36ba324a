#pragma once

#include <cstddef>

namespace splitkey::detail {

/// Runs independent tasks, possibly in parallel.
class TaskRunner {
 public:
  /// Calls `task(index)` once for each index below `task_count`, and waits for all of the calls. If
  /// any throws, it rethrows one of the exceptions.
  template <class Task>
  void run_tasks(std::size_t task_count, const Task& task) {
    run_erased(task_count, &task, [](const void* erased, std::size_t index) {
      (*static_cast<const Task*>(erased))(index);
    });
  }

 protected:
  using Invoke = void (*)(const void* task, std::size_t index);

  ~TaskRunner() = default;
  virtual void run_erased(std::size_t task_count, const void* task, Invoke invoke) = 0;
};

/// Runs the tasks in order, on the calling thread.
class SerialTaskRunner final : public TaskRunner {
  void run_erased(std::size_t task_count, const void* task, Invoke invoke) override {
    for (std::size_t index = 0; index < task_count; ++index) invoke(task, index);
  }
};

}  // namespace splitkey::detail
