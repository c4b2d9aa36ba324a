#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/environment.hpp"
#include "keys/directory.hpp"
#include "keys/spin_lock.hpp"
#include "keys/write_queue.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/keys/detail/shape.hpp"

namespace splitkey::detail {

/// When a gather began.
struct Moment {
  Micros time{0};
  std::uint64_t changes = 0;  ///< `WriteQueue::change_count` then
};

/// The result of one whole read.
struct Snapshot {
  std::shared_ptr<const void> state;
  Moment began;
  std::size_t bytes = 0;
};

/// A gather that is under way, or waiting for the one before it.
struct Flight {
  std::shared_future<Snapshot> result;
  std::optional<Moment> began = {};
};

struct KeyState;

/// What `Snapshots` keeps for a key.
struct Reads {
  std::mutex mutex;
  std::optional<Flight> latest;
  std::uint64_t flights = 0;
  Snapshot cached;  ///< changed only under the cache's mutex too
  std::list<std::shared_ptr<KeyState>>::iterator place;
};

/// What a client keeps for one key, shared by all handles of one shape.
struct KeyState : std::enable_shared_from_this<KeyState> {
  using Count = std::atomic<std::uint64_t>;

  KeyState(std::string_view its_name, const Shape& its_shape, std::uint64_t its_writer,
           std::shared_ptr<WriteQueue> write_queue)
      : name(its_name), shape(its_shape), writer(its_writer), queue(std::move(write_queue)) {}

  DirectoryPtr reader_directory() {
    const std::scoped_lock lock(mutex);
    return last_seen;
  }

  void saw(DirectoryPtr directory) {
    const std::scoped_lock lock(mutex);
    last_seen = std::move(directory);
  }

  const std::string name;
  const Shape& shape;
  const std::uint64_t writer;
  const std::uint64_t hash = hash_of(name);
  const std::shared_ptr<WriteQueue> queue;  ///< shared with the key's other shapes
  Reads reads;

  Count own_gathers = 0;                ///< of all sub-keys
  std::atomic<bool> throttled = false;  ///< since the key was last measured
  std::atomic<bool> watched = false;

  std::atomic<std::uint32_t> refused_take_count = 0;  ///< since the last take that succeeded

  SpinLock mutex;  // for `last_seen`
  DirectoryPtr last_seen = parse_directory({});

  // Only for the one thread that is committing.
  DirectoryPtr confirmed = parse_directory({});
  std::uint64_t turn = 0;  ///< of round-robin
  /// Since when writes have found plentiful stock consolidated in one row.
  std::optional<Micros> plentiful_since;
};

}  // namespace splitkey::detail
