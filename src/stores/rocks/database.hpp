#pragma once

#include <rocksdb/db.h>

#include <memory>
#include <optional>
#include <string>

#include "stores/embedded/table.hpp"
#include "stores/rocks/acknowledged_file.hpp"
#include "stores/rocks/child_exit.hpp"
#include "stores/rocks/commit_chain.hpp"
#include "stores/rocks/database_env.hpp"
#include "stores/rocks/database_lock.hpp"

namespace splitkey::detail {

/// Whether `path` holds a database. Throws `StoreError` if it holds only the remains of one.
[[nodiscard]] bool has_database(const std::string& path);

/// An open RocksDB that is splitkey's, in a known format, and has every acknowledged commit.
class Database {
 public:
  enum class Mode : std::uint8_t {
    read,
    write,
    recover,  ///< as `write`, but commits from the first missing one on are discarded
  };

  /// Throws `StoreError`. Unless `mode` is `read`, it creates the database if there is none.
  Database(std::string path, Mode mode);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  [[nodiscard]] rocksdb::DB& get_db() const { return *db_; }
  [[nodiscard]] const std::string& get_path() const { return path_; }
  [[nodiscard]] bool is_writable() const { return acknowledged_.has_value(); }
  /// The directory with a copy of the files from before a recovery, if there was one.
  [[nodiscard]] const std::optional<std::string>& get_backup_path() const { return backup_path_; }

  /// Writes and syncs `changes`. For one thread at a time. Throws `UnknownOutcome`.
  void commit(const Changes& changes);

 private:
  rocksdb::Status open(rocksdb::WALRecoveryMode recovery_mode, bool is_read_only);
  [[nodiscard]] std::optional<std::string> open_and_find_damage(bool is_read_only);
  void open_and_verify(bool is_read_only);
  void check_format() const;
  void discard_damaged_commits();
  void prepare_for_writes();

  std::string path_;
  DatabaseLock lock_;
  DatabaseEnv env_;
  ReplayFilter replay_filter_;
  std::optional<ChildExitGuard> exit_guard_;
  std::unique_ptr<rocksdb::DB> db_;
  std::optional<CommitChain> chain_;
  std::optional<AcknowledgedFile> acknowledged_;
  std::optional<std::string> backup_path_;
};

}  // namespace splitkey::detail
