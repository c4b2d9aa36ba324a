#pragma once

#include <hiredis/hiredis.h>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stores/store.hpp"

namespace splitkey::detail::redis {

/// One command in the Redis protocol. Arguments carry their lengths, so any bytes are only data.
class Command {
 public:
  Command(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) add(word);
  }

  /// Adds one argument, made of two pieces.
  Command& add(std::string_view first, std::string_view second = {}) {
    body_ += '$';
    body_ += std::to_string(first.size() + second.size());
    body_.append("\r\n").append(first).append(second).append("\r\n");
    ++count_;
    return *this;
  }

  template <std::integral... Numbers>
  Command& add_numbers(Numbers... numbers) {
    (add(std::to_string(numbers)), ...);
    return *this;
  }

  void append_to(std::string& bytes) const {
    bytes.append("*").append(std::to_string(count_)).append("\r\n").append(body_);
  }

 private:
  std::string body_;
  std::size_t count_ = 0;
};

struct FreeAnswer {
  void operator()(redisReply* reply) const { freeReplyObject(reply); }
};
using Answer = std::unique_ptr<redisReply, FreeAnswer>;

[[nodiscard]] inline std::string_view text_of(const redisReply& answer) {
  return answer.str != nullptr ? std::string_view(answer.str, answer.len) : std::string_view();
}

[[nodiscard]] inline std::span<redisReply* const> items_of(const redisReply& answer) {
  return {answer.element, answer.elements};
}

[[nodiscard]] inline bool is_error(const redisReply& answer) {
  return answer.type == REDIS_REPLY_ERROR;
}

/// Whether an error says that the server cannot take commands just now.
[[nodiscard]] inline bool is_passing(std::string_view error) {
  return error.starts_with("BUSY ") || error.starts_with("LOADING ") ||
         error.starts_with("ERR max number of clients");
}

/// Commands for one node, sent together, and what came of them.
struct Pipeline {
  /// Returns the index of the command's answer.
  std::size_t add(const Command& command) {
    command.append_to(bytes);
    return count++;
  }

  std::string bytes;
  std::size_t count = 0;

  std::vector<Answer> answers;  ///< fewer than `count` if there is an error
  std::string error;
  bool sent = false;
  bool met_closed_connection = false;  ///< the server had closed a pooled connection
  /// The kind of `error`: `unsent` if it is transient, `unreachable`, or `failed` if a retry would
  /// fail too, as with a wrong password.
  Status error_status = Status::unsent;
};

/// The value of `name:` in what INFO answered.
[[nodiscard]] inline std::string_view info_field(std::string_view info, const std::string& name) {
  const std::size_t at = info.find('\n' + name + ':');
  if (at == std::string_view::npos) return {};
  info.remove_prefix(at + name.size() + 2);
  return info.substr(0, info.find('\r'));
}

}  // namespace splitkey::detail::redis
