#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <utility>

#include "splitkey/algebra/merge_all.hpp"
#include "splitkey/base/task_runner.hpp"

namespace splitkey {
namespace detail {

/// Runs tasks on the calling thread and on an executor's threads.
class ExecutorTaskRunner final : public TaskRunner {
 public:
  using Submit = std::function<void(std::function<void()>)>;

  explicit ExecutorTaskRunner(Submit submit) : submit_(std::move(submit)) {}

 private:
  void run_erased(std::size_t task_count, const void* task, Invoke invoke) override;

  Submit submit_;
};

}  // namespace detail

/// `merge_all(partials)`, in which large sets, feeds and maps merge their key ranges in parallel.
///
/// `executor(job)` must arrange for `job()` to run at most once, on any thread:
///
///     merge_all(sets, [&](std::function<void()> job) { boost::asio::post(pool, std::move(job));
///     });
///
/// It is given at most one job for each other hardware thread, for each pass over the states. The
/// calling thread works too, and never waits for a job that has not started, so the executor may be
/// busy or be the caller's own. A job that starts after the call has returned does nothing.
template <std::ranges::input_range Range, std::invocable<std::function<void()>> Executor>
[[nodiscard]] std::ranges::range_value_t<Range> merge_all(Range&& partials, Executor&& executor) {
  detail::ExecutorTaskRunner runner(
      [&](std::function<void()>&& job) { static_cast<void>(executor(std::move(job))); });
  return detail::merge_range(partials, static_cast<detail::TaskRunner&>(runner));
}

}  // namespace splitkey
