#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "keys/pending.hpp"
#include "keys/spin_lock.hpp"

namespace splitkey::detail {

/// Lets threads join a key's last waiting add without sharing a cache line. All but `join` need the
/// key's lock.
class AddStripes {
 public:
  /// Returns the add's receipt, or null if this thread's stripe cannot take the amount.
  std::shared_ptr<Receipt> join(const KeyState& key, std::int64_t amount, Router router) {
    Stripe& stripe = stripes_.at(own_index());
    const std::scoped_lock lock(stripe.mutex);
    if (!stripe.receipt || stripe.key != &key || stripe.router != router || !is_small(amount) ||
        !is_small(stripe.amount))
      return nullptr;
    stripe.amount += amount;
    ++stripe.writes;
    return stripe.receipt;
  }

  /// Lets this thread join `last` until the next `close`.
  void open(const Pending& last) {
    Stripe& stripe = stripes_.at(own_index());
    // With a count of its own, since each ticket changes that.
    std::shared_ptr<Receipt> receipt(std::make_shared<std::shared_ptr<Receipt>>(last.receipt),
                                     last.receipt.get());
    const std::scoped_lock lock(stripe.mutex);
    stripe.receipt = std::move(receipt);
    stripe.key = last.key.get();
    stripe.router = last.router;
    any_open_ = true;
  }

  /// Adds what was joined to the last of the waiting writes.
  void close(std::vector<Pending>& waiting) {
    if (!std::exchange(any_open_, false)) return;
    for (Stripe& stripe : stripes_) {
      const std::scoped_lock lock(stripe.mutex);
      stripe.receipt.reset();
      waiting.back().change.op.amount += std::exchange(stripe.amount, 0);
      waiting.back().writes += std::exchange(stripe.writes, 0);
    }
  }

 private:
  static constexpr std::size_t kStripes = 8;

  struct alignas(64) Stripe {
    SpinLock mutex;
    std::shared_ptr<Receipt> receipt;
    const KeyState* key = nullptr;
    Router router;
    std::int64_t amount = 0;
    std::uint64_t writes = 0;
  };

  static std::size_t own_index() {
    static std::atomic<std::size_t> threads = 0;
    thread_local const std::size_t kIndex = threads++ % kStripes;
    return kIndex;
  }

  std::array<Stripe, kStripes> stripes_;
  bool any_open_ = false;
};

}  // namespace splitkey::detail
