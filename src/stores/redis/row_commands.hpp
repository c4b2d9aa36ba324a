#pragma once

// Requests as Redis commands, and their answers as replies. Reads of known fields are plain
// commands; all else is row.lua.

#include <string>
#include <string_view>

#include "stores/redis/resp.hpp"
#include "stores/store.hpp"

namespace splitkey::detail::redis {

/// The Redis key of a row's hash.
[[nodiscard]] std::string key_of(std::string_view space, std::string_view row);

[[nodiscard]] Command command_for(const Request& request, std::string_view space, bool waits);
/// The answer must not be an error. One of the wrong form gives `stranded`.
[[nodiscard]] Reply reply_from(const Request& request, const redisReply& answer);

[[nodiscard]] Command load_script();

}  // namespace splitkey::detail::redis
