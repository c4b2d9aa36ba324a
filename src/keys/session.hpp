#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/backoff.hpp"
#include "keys/counters.hpp"
#include "keys/directory.hpp"
#include "stores/store.hpp"

namespace splitkey::detail {

/// A client's options, and the protocol's sizes and times, which tests shrink to reach rare paths.
struct Tuning {
  Micros timeout = std::chrono::seconds{30};
  /// How long a writer waits for another client's move before it finishes the move itself.
  Micros patience_with_moves = std::chrono::milliseconds{500};
  std::uint64_t most_members = 256'000;  ///< in one row
  std::uint64_t cells_a_move = 32'000;
  std::size_t cells_a_page = 4'096;
  std::size_t most_marks = 1'024;
  std::size_t flushers = 4;  ///< with none, only `flush` sends async writes

  double hot = 0;  ///< the writes a second that make one sub-key hot; 0 turns adaptation off
  Micros watch_period = std::chrono::seconds{1};
  Micros calm_needed = std::chrono::seconds{20};
  Micros staleness{0};
  std::size_t cache_bytes = 64 << 20;
  std::function<void(const Event&)> on_event = {};
};

/// One client's way to its store.
class Session {
 public:
  Session(std::shared_ptr<Store> its_store, const Tuning& its_tuning,
          std::shared_ptr<Environment> its_environment = std::make_shared<Environment>());

  /// Runs requests that are safe to repeat until each is answered. Throws `StoreError` otherwise.
  std::vector<Reply> ask(std::span<const Request> requests) const;
  Reply ask(const Request& request) const { return std::move(ask({&request, 1}).front()); }

  /// A backoff whose deadline is the client's timeout from now.
  [[nodiscard]] Backoff create_backoff() const { return Backoff(tuning.timeout, *environment); }

  /// A key's directory, for a reader.
  [[nodiscard]] DirectoryPtr read_directory(std::string_view key) const;
  /// A key's directory once it is durable: a writer must not act on one that a failover could undo.
  [[nodiscard]] DirectoryPtr confirm_directory(std::string_view key) const;

  [[nodiscard]] std::vector<Header> read_headers(std::string_view key,
                                                 std::span<const Row> rows) const;

  /// Passes an event to the user's callback, whose failure is its own.
  void tell(const Event& event) const noexcept;

  /// A sequence number above `floor` and all earlier ones. It follows the clock, so that a mark's
  /// number tells its age.
  std::uint64_t next_sequence(std::uint64_t floor = 0);
  /// Bits for the life of a new key.
  std::uint64_t next_life();

  const std::shared_ptr<Store> store;
  const Traits traits;
  const Tuning tuning;
  const std::shared_ptr<Environment> environment;
  const std::uint64_t id;
  mutable Counters counters;

 private:
  std::atomic<std::uint64_t> sequence_ = 0;
};

}  // namespace splitkey::detail
