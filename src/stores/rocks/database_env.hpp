#pragma once

#include <rocksdb/env.h>

#include <future>
#include <list>
#include <mutex>

namespace splitkey::detail {

/// RocksDB's environment without its process-wide state, which is invalid in a child process: the
/// thread pools, and the table of locked files. `DatabaseLock` locks the database instead. It must
/// outlive the database.
class DatabaseEnv : public rocksdb::EnvWrapper {
 public:
  DatabaseEnv() : EnvWrapper(rocksdb::Env::Default()) {}

  /// Gives each flush or compaction a thread of its own. RocksDB limits how many it schedules.
  void Schedule(void (*function)(void*), void* argument, Priority /*priority*/, void* /*tag*/,
                void (* /*cancel*/)(void*)) override {
    const std::scoped_lock lock(mutex_);
    jobs_.remove_if([](const std::future<void>& job) {
      return job.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
    jobs_.push_back(std::async(std::launch::async, function, argument));
  }
  int UnSchedule(void* /*tag*/, Priority /*priority*/) override { return 0; }
  int GetBackgroundThreads(Priority priority) override { return priority == BOTTOM ? 0 : 1; }
  void IncBackgroundThreadsIfNeeded(int /*count*/, Priority /*priority*/) override {}

  rocksdb::Status LockFile(const std::string& /*path*/, rocksdb::FileLock** lock) override {
    *lock = nullptr;
    return rocksdb::Status::OK();
  }

 private:
  std::mutex mutex_;
  std::list<std::future<void>> jobs_;  // destroying one waits for its thread
};

}  // namespace splitkey::detail
