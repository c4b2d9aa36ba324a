#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "stores/words.hpp"

namespace splitkey::detail {

/// `scheme://[user[:password]@]hosts[/path][?name=value&...]`. Errors never repeat a part that
/// could be a password.
class Url {
 public:
  /// Throws `InvalidArgument`.
  explicit Url(std::string_view text);

  // Each option can be taken once.
  std::optional<std::string> take(const std::string& name);
  std::optional<std::uint64_t> take_number(const std::string& name);
  /// A number with the unit `ms` or `s`.
  std::optional<std::chrono::milliseconds> take_duration(const std::string& name);
  /// Throws `InvalidArgument` if an option was not taken.
  void expect_no_more() const;

  std::string scheme;
  std::string user;
  std::optional<std::string> password;
  std::string hosts;
  std::string path;

 private:
  std::map<std::string, std::string> options_;
  std::string known_;
};

}  // namespace splitkey::detail
