#pragma once

namespace splitkey::detail {

/// Lets a child process exit although a database was open for writing at the `fork`. RocksDB then
/// has a process-wide timer thread, and its static destructor would wait forever for that thread in
/// the child. Create one after opening such a database.
class ChildExitGuard {
 public:
  ChildExitGuard();
  ChildExitGuard(const ChildExitGuard&) = delete;
  ChildExitGuard& operator=(const ChildExitGuard&) = delete;
  ~ChildExitGuard();
};

}  // namespace splitkey::detail
