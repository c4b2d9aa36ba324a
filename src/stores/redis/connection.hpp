#pragma once

// Boost 1.81's coroutine header needs <utility> before it.
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "stores/redis/network.hpp"

namespace splitkey::detail::redis {

namespace asio = boost::asio;

/// One connection to one node, opened on first use.
class Connection {
 public:
  /// `tls` is null for plain TCP.
  Connection(asio::io_context& io, const Settings& settings, asio::ssl::context* tls, Address node);

  /// Starts a conversation, which goes on while `io` runs. Its failure is left in the pipeline.
  void start(Pipeline& pipeline);

  [[nodiscard]] bool busy() const { return busy_; }
  /// When the node will have been silent for too long.
  [[nodiscard]] Clock::time_point due() const { return due_; }
  /// Makes the conversation end, as timed out.
  void abandon();

 private:
  void note_progress();
  asio::awaitable<void> converse(Pipeline& pipeline);
  asio::awaitable<void> open();
  asio::awaitable<void> secure();
  asio::awaitable<void> greet();
  asio::awaitable<void> talk(Pipeline& pipeline);

  const Settings& settings_;
  asio::ssl::context* tls_;
  Address node_;
  asio::ip::tcp::socket socket_;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> secure_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_{nullptr, redisReaderFree};
  std::vector<char> buffer_;
  Clock::time_point due_;
  bool busy_ = false;
  bool abandoned_ = false;
};

}  // namespace splitkey::detail::redis
