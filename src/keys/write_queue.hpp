#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "keys/add_stripes.hpp"
#include "keys/pending.hpp"
#include "keys/spin_lock.hpp"

namespace splitkey::detail {

/// One client's writes to one key name, in order, through handles of any type.
struct WriteQueue {
  /// Rises before this client hears that it changed the key.
  std::atomic<std::uint64_t> change_count = 0;
  /// Non-null once 64 async adds have been coalesced into one pending write.
  std::atomic<AddStripes*> stripes = nullptr;

  SpinLock mutex;  // for the next seven
  std::unique_ptr<AddStripes> own_stripes;
  std::vector<Pending> waiting;
  std::size_t waiting_bytes = 0;
  std::int64_t last_write_time = 0;  ///< of the writes that use the client's clock
  std::uint32_t batches_begun = 0;
  std::size_t blocked = 0;  ///< callers who wait on `waiting`
  bool active = false;      ///< a batch is being committed, or is queued to be

  std::atomic<std::uint32_t> batches_ended = 0;
  /// The callers who waited on the last batch. Only for the thread that is committing.
  std::size_t previous_waiter_count = 0;
};

}  // namespace splitkey::detail
