#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include "support/redis.hpp"

namespace splitkey::test {

/// Passes connections on to a loopback port, and hangs up in place of some of the replies.
class LossyProxy {
 public:
  /// `before_request` runs on the proxy's thread, with the bytes that it is about to pass on.
  explicit LossyProxy(int server_port, std::function<void(std::string_view)> before_request = {})
      : server_port_(server_port), before_request_(std::move(before_request)) {
    const sockaddr_in address = loopback(port_);
    if (bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_, 64) != 0) {
      throw std::runtime_error("the proxy cannot listen");
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  [[nodiscard]] std::string url() const { return "redis://127.0.0.1:" + std::to_string(port_); }

  [[nodiscard]] int get_port() const { return port_; }

  std::atomic<unsigned> percent_lost = 0;
  std::atomic<int> dropped = 0;
  std::atomic<int> requests = 0;  ///< the times that a client has sent something

 private:
  static sockaddr_in loopback(int port) {
    return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
  }

  // The listener comes first, then each client beside its server.
  void serve(const std::stop_token& stop) {
    std::vector<pollfd> sockets{{listener_, POLLIN, 0}};
    while (!stop.stop_requested()) {
      poll(sockets.data(), sockets.size(), 20);
      for (std::size_t client = 1; client < sockets.size(); client += 2) {
        if (pass(sockets[client], sockets[client + 1], false) &&
            pass(sockets[client + 1], sockets[client], true))
          continue;
        close(sockets[client].fd);
        close(sockets[client + 1].fd);
        sockets[client].fd = sockets[client + 1].fd = -1;
      }
      std::erase_if(sockets, [](const pollfd& socket) { return socket.fd < 0; });
      if (sockets[0].revents == 0) continue;
      const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
      const sockaddr_in address = loopback(server_port_);
      if (::connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        shutdown(server, SHUT_RDWR);
      for (const int end : {accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), server}) {
        const int on = 1;
        setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        sockets.push_back({end, POLLIN, 0});
      }
    }
    for (const pollfd& socket : sockets) close(socket.fd);
  }

  bool pass(const pollfd& from, const pollfd& to, bool is_reply) {
    if (from.revents == 0) return true;
    const ssize_t size = read(from.fd, buffer_.data(), buffer_.size());
    if (size <= 0) return false;
    if (!is_reply) ++requests;
    if (!is_reply && before_request_)
      before_request_({buffer_.data(), static_cast<std::size_t>(size)});
    if (is_reply && random_() % 100 < percent_lost) {
      ++dropped;
      return false;
    }
    return send(to.fd, buffer_.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) == size;
  }

  int server_port_;
  std::function<void(std::string_view)> before_request_;
  int port_ = free_port();
  int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::array<char, 1 << 16> buffer_{};
  std::mt19937 random_{9};
  std::jthread thread_;
};

}  // namespace splitkey::test
