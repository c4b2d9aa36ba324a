#include "stores/rocks/database_lock.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <system_error>
#include <vector>

#include "stores/rocks/database_error.hpp"

namespace splitkey::detail {
namespace {

/// The descriptors of this process's locks. A child process closes its copies, which would
/// otherwise keep the locks after the parent has exited.
struct LockRegistry {
  std::mutex mutex;
  std::vector<int*> descriptors;
};

LockRegistry& get_registry() {
  // Never destroyed, so that a global client can close its database at exit.
  static LockRegistry* const kRegistry = [] {
    pthread_atfork([] { get_registry().mutex.lock(); }, [] { get_registry().mutex.unlock(); },
                   [] {
                     LockRegistry& registry = get_registry();
                     for (int* descriptor : registry.descriptors) {
                       close(*descriptor);
                       *descriptor = -1;
                     }
                     registry.descriptors.clear();
                     registry.mutex.unlock();
                   });
    return new LockRegistry();
  }();
  return *kRegistry;
}

bool set_lock(int descriptor, short type) {
  struct flock lock{.l_type = type, .l_whence = SEEK_SET};
  return fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
}

}  // namespace

DatabaseLock::DatabaseLock(const std::string& database_path, bool is_exclusive) {
  LockRegistry& registry = get_registry();
  const std::scoped_lock guard(registry.mutex);
  descriptor_ = open((database_path + "/LOCK").c_str(),
                     O_CLOEXEC | (is_exclusive ? O_RDWR | O_CREAT : O_RDONLY), 0644);
  if (descriptor_ < 0) {
    if (!is_exclusive) return;  // a backup may have no LOCK file
    throw_database_error("write to", database_path, std::generic_category().message(errno));
  }
  if (!set_lock(descriptor_, is_exclusive ? F_WRLCK : F_RDLCK)) {
    close(descriptor_);
    throw StoreError(describe_database(database_path) +
                     " is locked by another process or client; wait for it to finish, or share "
                     "one Client");
  }
  registry.descriptors.push_back(&descriptor_);
}

DatabaseLock::~DatabaseLock() {
  LockRegistry& registry = get_registry();
  const std::scoped_lock guard(registry.mutex);
  if (descriptor_ < 0) return;
  std::erase(registry.descriptors, &descriptor_);
  set_lock(descriptor_, F_UNLCK);  // a child that has just started may still have a copy
  close(descriptor_);
}

}  // namespace splitkey::detail
