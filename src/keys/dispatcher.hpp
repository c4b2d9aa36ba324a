#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <vector>

#include "keys/batch.hpp"

namespace splitkey::detail {

/// Gathers writes into batches, and decides which thread commits them.
///
/// A key has one batch under way; what arrives meanwhile is merged into the next. A blocking write
/// to an idle key commits on its own thread. All else goes to background threads, each of which
/// takes many keys in a round.
class Dispatcher {
 public:
  using QueuePtr = std::shared_ptr<WriteQueue>;

  Dispatcher(Session& session, Watcher& watcher);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  /// Waits for every write.
  ~Dispatcher();

  /// Unless the write is async, it has ended on return. It waits while too many bytes are queued.
  std::shared_ptr<Receipt> submit(Pending&& write);
  /// Adds to an async add that is waiting, if there is one that can take it; otherwise null.
  static std::shared_ptr<Receipt> join_add(KeyState& key, std::int64_t amount, Router router);

  /// Waits for the writes made so far.
  void drain();
  static void drain(WriteQueue& queue);
  /// The first failure of an async write since the last call, preferring an unknown outcome.
  std::exception_ptr take_failure();

 private:
  void wait_for_capacity();
  void assign_write_time(WriteQueue& queue, Pending& write, Micros now);
  void append(WriteQueue& queue, Pending&& write);
  void commit(std::span<const QueuePtr> queues);
  void release(const QueuePtr& queue, std::size_t committed_bytes);
  void enqueue(const QueuePtr& queue);
  bool commit_queued(std::unique_lock<std::mutex>& lock);
  void work();

  Session& session_;
  Watcher& watcher_;
  FailureSink on_failure_;
  std::atomic<std::size_t> queued_bytes_ = 0;  // of the writes that are waiting or in a batch
  std::atomic<std::int64_t> last_write_time_ = 0;

  std::mutex mutex_;  // taken after a key's, never before
  std::condition_variable queued_;
  std::condition_variable room_;                // for more keys
  std::condition_variable capacity_available_;  // for more bytes
  std::unordered_set<QueuePtr> active_;
  std::deque<QueuePtr> queue_;
  std::vector<std::thread> flushers_;
  std::size_t idle_flushers_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  Outcome failure_outcome_ = Outcome::applied;
};

}  // namespace splitkey::detail
