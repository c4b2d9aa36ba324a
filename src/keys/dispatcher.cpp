#include "keys/dispatcher.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <system_error>
#include <utility>

#include "splitkey/keys/detail/cell_bytes.hpp"

namespace splitkey::detail {
namespace {

constexpr std::size_t kMaxWaitingBytesPerKey = 8 << 20;
constexpr std::size_t kMaxQueuedBytes = 64 << 20;
constexpr std::size_t kMostActiveKeys = 4'096;
constexpr std::size_t kKeysARound = 1'024;

bool absorb_add(Pending& into, std::int64_t amount) {
  CellOp& op = into.change.op;
  if (op.kind != CellOp::Kind::add || into.change.wants_sum || !is_small(amount) ||
      !is_small(op.amount)) {
    return false;
  }
  op.amount += amount;
  return true;
}

bool has_same_route(const Pending& a, const Pending& b) {
  return a.key == b.key && a.router == b.router;
}

// Merges a write to a lane into the one before it, where one operation can do for both.
bool absorb(Pending& into, Pending& write) {
  CellOp& op = write.change.op;
  if (!has_same_route(into, write) || write.change.wants_sum || op.kind != into.change.op.kind) {
    return false;
  }
  if (op.kind == CellOp::Kind::keep_greater || op.kind == CellOp::Kind::keep_lesser) {
    const bool is_later = into.change.uses_client_clock && write.change.uses_client_clock;
    if (is_later || (into.change.op.value < op.value) == (op.kind == CellOp::Kind::keep_greater))
      into.change = std::move(write.change);
    return true;
  }
  return absorb_add(into, op.amount);
}

// The many threads that a batch has just woken are likely to write again. A moment's wait puts them
// in one commit, where the first to wake would otherwise take one alone.
void wait_for_group_commit(WriteQueue& queue, std::unique_lock<SpinLock>& lock) {
  using Clock = std::chrono::steady_clock;
  if (queue.previous_waiter_count < 8) return;
  const Clock::time_point deadline = Clock::now() + std::chrono::microseconds{200};
  while (queue.blocked < queue.previous_waiter_count && Clock::now() < deadline) {
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
  }
}

}  // namespace

Dispatcher::Dispatcher(Session& session, Watcher& watcher)
    : session_(session), watcher_(watcher), on_failure_([this](const Receipt& receipt) {
        const std::scoped_lock lock(mutex_);
        if (receipt.outcome <= failure_outcome_) return;
        failure_outcome_ = receipt.outcome;
        failure_ = receipt.error;
      }) {}

Dispatcher::~Dispatcher() {
  drain();
  std::unique_lock lock(mutex_);
  room_.wait(lock, [&] { return active_.empty(); });
  closing_ = true;
  lock.unlock();
  queued_.notify_all();
  for (std::thread& flusher : flushers_) flusher.join();
}

std::shared_ptr<Receipt> Dispatcher::join_add(KeyState& key, std::int64_t amount, Router router) {
  WriteQueue& queue = *key.queue;
  if (AddStripes* stripes = queue.stripes.load(std::memory_order_acquire)) {
    if (auto receipt = stripes->join(key, amount, router)) return receipt;
  }
  const std::scoped_lock lock(queue.mutex);
  if (queue.waiting.empty()) return nullptr;
  Pending& last = queue.waiting.back();
  if (!last.async || last.key.get() != &key || last.router != router || !absorb_add(last, amount))
    return nullptr;
  if (constexpr std::uint64_t kMany = 64; ++last.writes >= kMany) {
    if (!queue.own_stripes) queue.own_stripes = std::make_unique<AddStripes>();
    queue.stripes.store(queue.own_stripes.get(), std::memory_order_release);
    queue.own_stripes->open(last);
  }
  return last.receipt;
}

// A background thread does not wait, since only such threads can make room.
void Dispatcher::wait_for_capacity() {
  if (queued_bytes_.load(std::memory_order_relaxed) < kMaxQueuedBytes || on_background_thread())
    return;
  std::unique_lock lock(mutex_);
  capacity_available_.wait(lock, [&] { return queued_bytes_ < kMaxQueuedBytes; });
}

// Gives the write a time after this client's earlier ones, although the clock may repeat or go
// back. A write that will replace the last waiting one can share its time, so a burst of writes
// does not run ahead of the clock.
void Dispatcher::assign_write_time(WriteQueue& queue, Pending& write, Micros now) {
  const bool replaces_last = !queue.waiting.empty() &&
                             queue.waiting.back().change.uses_client_clock &&
                             has_same_route(queue.waiting.back(), write);
  const std::int64_t step = replaces_last ? 0 : 1;
  std::int64_t previous = last_write_time_.load();
  std::int64_t time = 0;
  do {
    time = std::max(now.count(), previous + step);
  } while (time != previous && !last_write_time_.compare_exchange_weak(previous, time));
  if (queue.last_write_time < std::numeric_limits<std::int64_t>::max())
    queue.last_write_time = std::max(time, queue.last_write_time + step);
  write.change.op.value.replace(0, sizeof time, to_cell<std::int64_t>(queue.last_write_time));
}

void Dispatcher::append(WriteQueue& queue, Pending&& write) {
  if (queue.own_stripes) queue.own_stripes->close(queue.waiting);
  std::size_t previous_size = queue.waiting.empty() ? 0 : queue.waiting.back().get_size();
  if (!has_members(write.key->shape.layout) && !queue.waiting.empty() &&
      absorb(queue.waiting.back(), write)) {
    ++queue.waiting.back().writes;
    queue.waiting.back().async |= write.async;
  } else {
    previous_size = 0;
    write.receipt = std::make_shared<Receipt>();
    queue.waiting.push_back(std::move(write));
  }
  const std::size_t growth = queue.waiting.back().get_size() - previous_size;  // modulo 2^64
  queue.waiting_bytes += growth;
  if (growth != 0) queued_bytes_ += growth;
}

std::shared_ptr<Receipt> Dispatcher::submit(Pending&& write) {
  const bool async = write.async;
  const QueuePtr& queue = write.key->queue;  // the caller's handle keeps it
  if (async) wait_for_capacity();
  const Micros now = write.change.uses_client_clock ? session_.environment->wall_clock() : Micros{};
  std::unique_lock lock(queue->mutex);
  while (queue->waiting_bytes >= kMaxWaitingBytesPerKey) {
    const std::shared_ptr<Receipt> oldest = queue->waiting.front().receipt;
    lock.unlock();
    oldest->wait();
    lock.lock();
  }
  if (write.change.uses_client_clock) assign_write_time(*queue, write, now);
  append(*queue, std::move(write));
  std::shared_ptr<Receipt> receipt = queue->waiting.back().receipt;
  if (!async) ++queue->blocked;

  if (std::exchange(queue->active, true)) {
    lock.unlock();
  } else {
    std::unique_lock all(mutex_);
    active_.insert(queue);
    lock.unlock();
    if (async) {
      enqueue(queue);
      // Woken when there is room for a round, but others may hold the count just above that.
      while (active_.size() >= kMostActiveKeys) room_.wait_for(all, std::chrono::milliseconds{10});
    } else {
      all.unlock();
      commit({&queue, 1});
    }
  }
  if (!async) receipt->wait();
  return receipt;
}

void Dispatcher::commit(std::span<const QueuePtr> queues) {
  std::vector<Batch> batches;
  std::vector<std::size_t> batch_bytes;
  batches.reserve(queues.size());
  batch_bytes.reserve(queues.size());
  for (const QueuePtr& queue : queues) {
    std::unique_lock lock(queue->mutex);
    if (queues.size() == 1) wait_for_group_commit(*queue, lock);
    queue->previous_waiter_count = std::exchange(queue->blocked, 0);
    if (queue->own_stripes) queue->own_stripes->close(queue->waiting);
    std::vector<Pending> writes = std::exchange(queue->waiting, {});
    batch_bytes.push_back(std::exchange(queue->waiting_bytes, 0));
    ++queue->batches_begun;
    lock.unlock();
    batches.emplace_back(session_, watcher_, std::move(writes), on_failure_);
  }
  commit_all(session_, batches, [&](Batch& batch) {
    const auto index = static_cast<std::size_t>(&batch - batches.data());
    batch.free_writes();
    release(queues[index], batch_bytes[index]);
  });
}

void Dispatcher::release(const QueuePtr& queue, std::size_t committed_bytes) {
  const std::scoped_lock queue_lock(queue->mutex);
  const std::scoped_lock lock(mutex_);
  queued_bytes_ -= committed_bytes;
  capacity_available_.notify_all();
  queue->batches_ended.fetch_add(1);
  queue->batches_ended.notify_all();
  if (!queue->waiting.empty()) return enqueue(queue);
  queue->active = false;
  active_.erase(queue);
  if (active_.empty() || active_.size() == kMostActiveKeys - kKeysARound) room_.notify_all();
}

void Dispatcher::enqueue(const QueuePtr& queue) {
  queue_.push_back(queue);
  if (idle_flushers_ > 0) {
    queued_.notify_one();
  } else if (flushers_.size() < session_.tuning.flushers) {
    try {
      flushers_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      if (flushers_.empty()) throw;
    }
  }
}

bool Dispatcher::commit_queued(std::unique_lock<std::mutex>& lock) {
  if (queue_.empty()) return false;
  const auto end =
      queue_.begin() + static_cast<std::ptrdiff_t>(std::min(queue_.size(), kKeysARound));
  const std::vector<QueuePtr> queues(std::make_move_iterator(queue_.begin()),
                                     std::make_move_iterator(end));
  queue_.erase(queue_.begin(), end);
  lock.unlock();
  commit(queues);
  lock.lock();
  return true;
}

void Dispatcher::work() {
  on_background_thread() = true;
  std::unique_lock lock(mutex_);
  while (!closing_) {
    if (commit_queued(lock)) continue;
    ++idle_flushers_;
    queued_.wait(lock);
    --idle_flushers_;
  }
}

void Dispatcher::drain() {
  std::unique_lock lock(mutex_);
  while (session_.tuning.flushers == 0 && commit_queued(lock)) {
  }
  const std::vector<QueuePtr> queues(active_.begin(), active_.end());
  lock.unlock();
  for (const QueuePtr& queue : queues) drain(*queue);
}

void Dispatcher::drain(WriteQueue& queue) {
  std::unique_lock lock(queue.mutex);
  const std::uint32_t last = queue.batches_begun + (queue.waiting.empty() ? 0 : 1);
  lock.unlock();
  for (std::uint32_t ended = queue.batches_ended; static_cast<std::int32_t>(last - ended) > 0;
       ended = queue.batches_ended) {
    queue.batches_ended.wait(ended);
  }
}

std::exception_ptr Dispatcher::take_failure() {
  const std::scoped_lock lock(mutex_);
  failure_outcome_ = Outcome::applied;
  return std::exchange(failure_, nullptr);
}

}  // namespace splitkey::detail
