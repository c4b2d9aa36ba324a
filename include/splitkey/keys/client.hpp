#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "splitkey/keys/info.hpp"
#include "splitkey/keys/key.hpp"
#include "splitkey/keys/observe.hpp"
#include "splitkey/stores/access.hpp"
#include "splitkey/stores/credentials.hpp"

namespace splitkey {

struct Options {
  /// How long a call keeps trying before it fails. `?timeout=` in a server's URL overrides it.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  Access access = Access::create;
  /// The `max_age` of every `read()` that gives none.
  std::chrono::milliseconds staleness{0};
  /// About how much memory cached reads may take.
  std::size_t cache_bytes = 64 << 20;
  /// Is told of resizes, of hot keys that cannot be split, and of errors that no call throws. It
  /// runs on any thread, in the middle of the client's work, so it must not wait for the client.
  std::function<void(const Event&)> on_event = {};
  /// For DynamoDB, in place of the environment's.
  CredentialSource credentials = {};
};

struct RepairReport {
  std::size_t moves_finished = 0;
  std::size_t keys_spread = 0;     ///< whose sub-keys were too few, too many or badly placed
  std::size_t keys_shrunk = 0;     ///< that heat had split, and that every client has left
  std::size_t sub_keys_swept = 0;  ///< that a finished move had left holding cells
};

/// A connection to a store. Copies share it, and any number of threads may use it.
///
/// When the last copy and the last `Key` are gone, it waits for the writes still under way. Call
/// `flush` first to learn how they ended.
///
/// After `fork`, the child can destroy or replace an inherited client and its keys. A call that
/// needs the store throws `Error`.
class Client {
 public:
  explicit Client(std::shared_ptr<detail::Engine> engine) : engine_(std::move(engine)) {}

  /// A handle to a key, whose name is 1 to 1,024 bytes of any kind. It does not touch the store.
  /// Throws `InvalidArgument` for a type that the store cannot hold.
  template <class T>
  [[nodiscard]] Key<T> key(std::string_view name, Router router = {}) const {
    return {engine_, name, router};
  }

  /// A handle to a key that nobody can split. A key is whole, or not, from its first write on.
  template <class T>
  [[nodiscard]] WholeKey<T> whole_key(std::string_view name) const {
    return {engine_, name, {}};
  }

  /// Waits for every `_async` write made before the call. If any has failed since the last flush,
  /// throws the first such error, or the first `UnknownOutcome` if there is one.
  void flush() const;

  /// Deletes a key of any type, which can then be made again as any other. Returns whether it
  /// existed.
  bool remove(std::string_view name) const;

  /// `Key::split` for a key that exists, when its type is not known at compile time. Throws
  /// `Refused` for what would not compile. Returns whether the key exists.
  bool split(std::string_view name, std::size_t sub_keys) const;

  /// The key with this name, if it exists.
  [[nodiscard]] std::optional<KeyInfo> find(std::string_view name) const;

  /// The keys whose names begin with `prefix`, in byte order.
  [[nodiscard]] std::vector<KeyInfo> list(std::string_view prefix = {}) const;

  /// Runs `work` with a client of its own, and flushes that. On the memory store and RocksDB, its
  /// writes are committed all together, or none if it throws or the process dies.
  ///
  /// Other writes wait meanwhile, so `work` must use only the client that it is given, and must
  /// not keep it or its keys.
  void bulk(const std::function<void(const Client&)>& work) const;

  /// Whether the store is the memory store or RocksDB, which no other client can change.
  [[nodiscard]] bool is_embedded() const;

  /// The keys that any client of the store finds hot, hottest first, then the other split ones.
  [[nodiscard]] std::vector<HotKey> hot_keys() const;

  [[nodiscard]] Metrics metrics() const;

  /// Finishes interrupted moves, spreads badly placed sub-keys, shrinks keys that heat split and no
  /// client is watching, and frees what a crash left behind. It is safe at any time.
  RepairReport repair() const;

 private:
  std::shared_ptr<detail::Engine> engine_;
};

/// Opens a store: `rocksdb:PATH`, `memory:`, `dynamodb://TABLE`, or `redis://`, `rediss://` or
/// `valkey://` and hosts. Throws `InvalidArgument` for a URL that it does not understand, and
/// `StoreError` if the store cannot be opened.
[[nodiscard]] Client connect(std::string_view url = "rocksdb:splitkey.db",
                             const Options& options = {});

/// Makes a store's DynamoDB table or RocksDB folder, unless it exists, and checks that it opens.
void init(std::string_view url, const Options& options = {});

/// Makes a RocksDB whose write-ahead logs are damaged usable again, by discarding every write from
/// the first damaged one on. Returns the directory in which it kept the files as they were, or
/// nothing if the database is not damaged.
std::optional<std::string> recover(std::string_view url);

}  // namespace splitkey
