#pragma once

#include <string>
#include <string_view>

namespace splitkey::detail {

/// `text` with backslashes and control characters escaped, so that it can neither forge a line nor
/// drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

/// `text` for an error message: printable, in quotes, and cut short if it is long.
[[nodiscard]] std::string quote(std::string_view text);

}  // namespace splitkey::detail
