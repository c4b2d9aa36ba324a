#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace splitkey::cli {

struct Number {
  enum class Problem : std::uint8_t { none, not_a_number, has_comma, fraction, too_large };

  std::int64_t value = 0;
  Problem problem = Problem::none;
  int decimals = 0;  ///< the scale that a fraction needs

  /// What is wrong, to follow the text in a sentence: "is not a number".
  [[nodiscard]] std::string complaint() const;
};

/// Reads a decimal such as `+5`, `12.50` or `1e3` exactly, times 10^`scale`.
[[nodiscard]] Number parse_number(std::string_view text, int scale = 0);

/// Whether the text is like `1.234`, which in much of the world means 1234.
[[nodiscard]] bool has_thousands_dot(std::string_view text);

[[nodiscard]] std::string_view trimmed(std::string_view text);

}  // namespace splitkey::cli
