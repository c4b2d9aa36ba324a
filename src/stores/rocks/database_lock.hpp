#pragma once

#include <string>

namespace splitkey::detail {

/// A lock on a database's LOCK file, in place of RocksDB's own. RocksDB takes none for a reader,
/// and records a writer's in process memory, which a child process would inherit. This lock
/// conflicts with RocksDB's, and a child process does not hold it.
class DatabaseLock {
 public:
  /// Throws `StoreError` if the lock is held. Any number of locks that are not `is_exclusive` can
  /// be held together.
  DatabaseLock(const std::string& database_path, bool is_exclusive);
  DatabaseLock(const DatabaseLock&) = delete;
  DatabaseLock& operator=(const DatabaseLock&) = delete;
  ~DatabaseLock();

 private:
  int descriptor_ = -1;
};

}  // namespace splitkey::detail
