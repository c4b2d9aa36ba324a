#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "keys/dispatcher.hpp"
#include "keys/session.hpp"
#include "keys/snapshots.hpp"

namespace splitkey::detail {

/// Throws `InvalidArgument` unless `name` can be a key's.
void check_key_name(std::string_view name);

/// All that a `Client` and its keys share.
class Engine {
 public:
  Engine(std::shared_ptr<Store> store, const Tuning& tuning,
         std::shared_ptr<Environment> environment = std::make_shared<Environment>())
      : session(std::move(store), tuning, std::move(environment)),
        watcher(session),
        dispatcher(session, watcher),
        snapshots(session, watcher) {
    OwnerProcess::watch_forks();
  }

  /// Creates an engine that can be released on any thread, and in a child process.
  static std::shared_ptr<Engine> create(std::shared_ptr<Store> store, const Tuning& tuning,
                                        std::shared_ptr<Environment> environment);

  /// Returns this engine. Throws `Error` in a child process that has inherited it.
  Engine& check_process() {
    if (!owner_.is_current()) throw_inherited();
    return *this;
  }

  /// The one state of a key with this shape. States that no handle holds are dropped in time.
  std::shared_ptr<KeyState> state_of(std::string_view name, const Shape& shape);

  /// Waits for the writes made so far to a key.
  void drain(std::string_view name);

  /// Makes the cached reads of a key, or with no name of all keys, out of date.
  void note_change(std::string_view name = {});

  Session session;
  Watcher watcher;
  Dispatcher dispatcher;
  Snapshots snapshots;

 private:
  static constexpr std::size_t kKeysKept = 2'048;
  static constexpr std::size_t kSplitKeysKept = 32'768;

  [[noreturn]] static void throw_inherited();

  OwnerProcess owner_;
  std::mutex mutex_;
  std::unordered_multimap<std::string_view, std::shared_ptr<KeyState>> states_;
  std::size_t sweep_at_ = kKeysKept;
};

}  // namespace splitkey::detail
