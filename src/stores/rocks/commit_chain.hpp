#pragma once

// RocksDB takes many kinds of damage to a write-ahead log for its end, and goes on with the next
// log. These two classes detect the commits that it has then skipped.

#include <rocksdb/db.h>
#include <rocksdb/wal_filter.h>
#include <rocksdb/write_batch.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace splitkey::detail {

/// Each commit adds a marker key, named by its sequence number, and deletes the marker of the
/// commit before it. A database with no missing commit therefore has exactly one marker.
class CommitChain {
 public:
  /// Reads the markers. Throws `StoreError`.
  CommitChain(rocksdb::DB& db, const std::string& database_path);

  /// The sequence number of the last commit that has no missing commit before it.
  [[nodiscard]] std::optional<std::uint64_t> get_last_intact_sequence() const;
  [[nodiscard]] bool has_gap() const { return sequences_.size() > 1; }

  /// Adds the markers of the commit with number `sequence` to `batch`.
  void add_markers(rocksdb::WriteBatch& batch, std::uint64_t sequence) const;
  /// Records that the batch for `sequence` has been written.
  void advance(std::uint64_t sequence) { sequences_.assign(1, sequence); }

 private:
  std::vector<std::uint64_t> sequences_;  // ascending
};

/// Checks that the batches which RocksDB replays have consecutive sequence numbers. This covers
/// commits that have no markers, as in a database from 0.1.0.
class ReplayFilter : public rocksdb::WalFilter {
 public:
  /// With `max_sequence`, the replay stops at a gap, or at the first batch after that number.
  explicit ReplayFilter(std::optional<std::uint64_t> max_sequence = {})
      : max_sequence_(max_sequence) {}

  [[nodiscard]] bool has_gap() const { return has_gap_; }

  [[nodiscard]] const char* Name() const override { return "splitkey.ReplayFilter"; }
  WalProcessingOption LogRecordFound(unsigned long long log_number, const std::string& log_path,
                                     const rocksdb::WriteBatch& batch,
                                     rocksdb::WriteBatch* new_batch, bool* is_changed) override;

 private:
  std::optional<std::uint64_t> max_sequence_;
  std::optional<std::uint64_t> next_sequence_;
  bool has_gap_ = false;
};

}  // namespace splitkey::detail
