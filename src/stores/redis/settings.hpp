#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stores/url.hpp"

namespace splitkey::detail::redis {

/// A node, as `host:port`. An IPv6 host has no brackets, as in Redis's own replies.
using Address = std::string;

[[nodiscard]] inline std::string host_of(const Address& node) {
  return node.substr(0, node.rfind(':'));
}
[[nodiscard]] inline std::string port_of(const Address& node) {
  return node.substr(node.rfind(':') + 1);
}

/// What a redis:// URL says.
struct Settings {
  /// Takes its options from the URL. Throws `InvalidArgument`.
  explicit Settings(Url& url);

  std::vector<Address> seeds;
  std::string user;
  std::optional<std::string> password;
  std::uint64_t database = 0;
  std::string space;  ///< begins every Redis key

  bool tls;
  std::optional<std::string> ca_file;
  std::optional<std::string> certificate_file;
  std::optional<std::string> key_file;

  std::chrono::milliseconds connect_timeout;
  std::chrono::milliseconds reply_timeout;
  /// The minimum number of replicas that must acknowledge a write. With 0, none is waited for.
  std::optional<std::uint64_t> replicas;
  bool is_relaxed = false;  ///< `durability=relaxed`
};

}  // namespace splitkey::detail::redis
