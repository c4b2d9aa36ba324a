#include "keys/snapshots.hpp"

#include <utility>

#include "keys/gather.hpp"

namespace splitkey::detail {
namespace {

// Roughly what the state made from it takes, with the key's own bookkeeping.
std::size_t bytes_for(const Gathered& gathered) {
  std::size_t bytes = 1'024;
  for (const RowContent& row : gathered.rows) {
    for (const Cell& cell : row.cells) bytes += 48 + cell.field.size() + cell.value.size();
  }
  return bytes;
}

}  // namespace

std::shared_ptr<const void> Snapshots::read(const std::shared_ptr<KeyState>& key, Micros max_age,
                                            MakeState make) {
  std::unique_lock lock(key->reads.mutex);
  if (max_age <= Micros{0}) return join_gather(*key, lock, max_age, make).state;

  const Snapshot& cached = key->reads.cached;
  if (cached.state && is_recent(*key, cached.began, max_age)) {
    session_.counters.cache_hits.fetch_add(1, std::memory_order_relaxed);
    return cached.state;
  }
  ++session_.counters.cache_misses;
  const Snapshot snapshot = join_gather(*key, lock, max_age, make);
  keep(key, snapshot);
  return snapshot.state;
}

bool Snapshots::is_recent(const KeyState& key, const Moment& began, Micros max_age) const {
  return max_age > Micros{0} && began.changes == key.queue->change_count &&
         session_.environment->is_within(began.time, max_age);
}

// Returns with the lock released.
Snapshot Snapshots::join_gather(KeyState& key, std::unique_lock<std::mutex>& lock, Micros max_age,
                                MakeState make) {
  Reads& reads = key.reads;
  const std::optional<Flight>& latest = reads.latest;
  if (latest && (!latest->began || is_recent(key, *latest->began, max_age))) {
    const std::shared_future<Snapshot> result = latest->result;
    lock.unlock();
    return result.get();
  }

  std::promise<Snapshot> promise;
  const std::shared_future<Snapshot> result = promise.get_future().share();
  const std::uint64_t number = ++reads.flights;
  if (const std::optional<Flight> earlier = std::exchange(reads.latest, Flight{result})) {
    lock.unlock();
    earlier->result.wait();
    lock.lock();
  }
  Snapshot snapshot{{}, {session_.environment->elapsed(), key.queue->change_count}};
  reads.latest = Flight{result, snapshot.began};
  lock.unlock();
  std::exception_ptr failure;
  try {
    watcher_.gathering(key.shared_from_this());
    Gathered gathered = gather(session_, key, query::Everything{}, false);
    snapshot.bytes = bytes_for(gathered) + 2 * key.name.size();
    snapshot.state = make(std::move(gathered));
    // Cached before the flight is gone, or a reader in between would gather again.
    if (max_age > Micros{0}) keep(key.shared_from_this(), snapshot);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (reads.flights == number) reads.latest.reset();
  lock.unlock();
  failure ? promise.set_exception(failure) : promise.set_value(std::move(snapshot));
  return result.get();
}

// A snapshot replaces the cached one and is never merged into it, or a deleted key would live on.
void Snapshots::keep(const std::shared_ptr<KeyState>& key, const Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  const Snapshot& cached = key->reads.cached;
  if (cached.state == snapshot.state || (cached.state && cached.began.time > snapshot.began.time))
    return;
  if (cached.state) forget(*key);
  if (snapshot.bytes > session_.tuning.cache_bytes) return;
  while (session_.counters.cache_bytes + snapshot.bytes > session_.tuning.cache_bytes) {
    forget(*std::shared_ptr(kept_.front()));
  }
  key->reads.place = kept_.insert(kept_.end(), key);
  session_.counters.cache_bytes += snapshot.bytes;
  const std::scoped_lock key_lock(key->reads.mutex);
  key->reads.cached = snapshot;
}

void Snapshots::forget(KeyState& key) {
  std::unique_lock lock(key.reads.mutex);
  const Snapshot old = std::exchange(key.reads.cached, {});
  lock.unlock();
  session_.counters.cache_bytes -= old.bytes;
  kept_.erase(key.reads.place);
}

}  // namespace splitkey::detail
