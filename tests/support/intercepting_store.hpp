#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "keys/engine.hpp"
#include "splitkey/keys/client.hpp"

namespace splitkey::test {

/// Passes requests to another store, and shows each with its reply to a callback.
class InterceptingStore : public detail::Store {
 public:
  /// It runs on the thread that made the request, and may block or change the reply.
  using Interceptor = std::function<void(const detail::Request&, detail::Reply&)>;

  InterceptingStore(std::shared_ptr<Store> store, Interceptor interceptor)
      : store_(std::move(store)), interceptor_(std::move(interceptor)) {}

  std::vector<detail::Reply> run(std::span<const detail::Request> requests,
                                 detail::Micros timeout) override {
    std::vector<detail::Reply> replies = store_->run(requests, timeout);
    for (std::size_t i = 0; i < requests.size(); ++i) interceptor_(requests[i], replies[i]);
    return replies;
  }
  std::vector<std::string> scan(std::string_view prefix) override { return store_->scan(prefix); }
  [[nodiscard]] detail::Traits traits() const override { return store_->traits(); }
  std::size_t count_nodes() override { return store_->count_nodes(); }
  std::string node_of(std::string_view row) override { return store_->node_of(row); }

 private:
  std::shared_ptr<Store> store_;
  Interceptor interceptor_;
};

inline Client make_intercepted_client(std::shared_ptr<detail::Store> store,
                                      InterceptingStore::Interceptor interceptor,
                                      const detail::Tuning& tuning = {}) {
  return Client(std::make_shared<detail::Engine>(
      std::make_shared<InterceptingStore>(std::move(store), std::move(interceptor)), tuning));
}

}  // namespace splitkey::test
