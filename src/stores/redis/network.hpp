#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "stores/redis/resp.hpp"
#include "stores/redis/settings.hpp"

namespace splitkey::detail::redis {

using Clock = std::chrono::steady_clock;
using Pipelines = std::map<Address, Pipeline>;

/// A bounded pool of connections. Each caller does its own waiting, so a call costs no hand-over to
/// another thread.
class Network {
 public:
  /// Throws `StoreError` if the TLS files cannot be read. The settings must outlive it.
  explicit Network(const Settings& settings);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// Sends all the pipelines at once, connecting where needed, and waits for their answers.
  void exchange(Pipelines& pipelines, Clock::time_point deadline);

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace splitkey::detail::redis
