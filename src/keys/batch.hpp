#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "keys/key_state.hpp"
#include "keys/session.hpp"
#include "keys/watcher.hpp"

namespace splitkey::detail {

/// Is told of each failed async write before its ticket is.
using FailureSink = std::function<void(const Receipt&)>;

/// Takes the writes that were waiting on one key to their ends, a round of requests at a time, so
/// that one round can serve many keys. It never has two requests in flight for one row.
class Batch {
 public:
  /// `writes` is not empty. They may be of several shapes, which are committed in turn.
  Batch(Session& session, Watcher& watcher, std::vector<Pending> writes,
        const FailureSink& on_failure);

  /// Frees the memory of a batch that has finished.
  void free_writes() { writes_ = std::vector<Pending>(); }
  [[nodiscard]] bool finished() const { return todo_.empty() && attempts_.empty(); }
  [[nodiscard]] Micros time_left() const {
    return std::max(deadline_.left(), session_.tuning.timeout / 10);
  }

  /// Whether the store asked for less load in the last round.
  [[nodiscard]] bool throttled() const { return throttled_; }

  /// Adds this round's requests. While it waits for a move it has none.
  void send(std::vector<Request>& requests);
  /// Takes back those requests with their replies. Returns whether it got anywhere.
  bool receive(std::span<Request> requests, std::span<Reply> replies);

 private:
  /// Some of the writes, on their way to one row.
  struct Attempt {
    Row row;
    std::vector<Pending*> writes = {};
    Request request = {};
    bool doubtful = false;  ///< an earlier copy of the request may have applied
  };

  void route();
  [[nodiscard]] Request request_for(Attempt& attempt);
  [[nodiscard]] step::Write guarded(const Attempt& attempt, std::vector<CellOp> ops);
  bool resolve(Attempt& attempt, Reply& reply);
  [[nodiscard]] Status edit(Attempt& attempt, Reply& reply);
  [[nodiscard]] std::unique_ptr<OpenCell> apply_edits(Attempt& attempt, Lane lane,
                                                      const std::optional<std::string>& stored);
  void acknowledge(const Attempt& attempt, const Reply& reply);
  void adopt(std::string directory);
  bool reroute();
  void maintain();

  void end(Pending& write, Outcome outcome, std::exception_ptr error = {});
  void give_up(const std::exception_ptr& error, bool is_only_this_shape = false);

  Session& session_;
  Watcher& watcher_;
  std::shared_ptr<KeyState> key_;  // with the shape of the writes in flight
  const FailureSink& on_failure_;
  std::vector<Pending> writes_;
  std::vector<Pending*> todo_;  // the next to go is at the back
  std::vector<Attempt> attempts_;
  std::vector<Row> refusing_;
  Backoff deadline_;
  std::optional<Micros> waiting_since_;
  std::optional<Gathered> gathered_key_;  // shared by the edits of one round
  std::uint64_t life_ = 0;                // for the key, if this batch makes it
  bool throttled_ = false;
  bool outgrown_ = false;
  bool restocked_ = false;
  bool has_plentiful_stock_ = false;
};

/// Runs batches to their ends, calling `done` for each as it finishes. It does not throw.
void commit_all(Session& session, std::span<Batch> batches,
                const std::function<void(Batch&)>& done);

}  // namespace splitkey::detail
