#include "cli/input/number.hpp"

#include <algorithm>
#include <charconv>

namespace splitkey::cli {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

bool read_all(std::string_view text, std::int64_t& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

Number parse_number(std::string_view text, int scale) {
  using enum Number::Problem;
  Number number;
  if (scale == 0 && read_all(text, number.value)) return number;

  text = trimmed(text);
  const bool negative = take_sign(text);
  std::string digits(take_digits(text));
  std::int64_t decimals = 0;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const std::string_view after_point = take_digits(text);
    digits += after_point;
    decimals = std::ssize(after_point);
  }
  if (digits.empty()) return {0, not_a_number};
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool small = take_sign(text);
    std::int64_t exponent = 0;
    if (!read_all(take_digits(text).substr(0, 18), exponent)) return {0, not_a_number};
    decimals += small ? exponent : -exponent;
  }
  if (!text.empty()) return {0, text.starts_with(',') ? has_comma : not_a_number};

  const std::size_t significant = digits.find_last_not_of('0') + 1;
  if (significant == 0) return {};
  const std::int64_t zeros =
      scale - decimals + static_cast<std::int64_t>(digits.size() - significant);
  if (zeros < 0) return {0, fraction, static_cast<int>(std::min<std::int64_t>(decimals, 99))};
  digits.resize(significant);
  digits.append(static_cast<std::size_t>(std::min<std::int64_t>(zeros, 20)), '0');
  if (negative) digits.insert(0, 1, '-');
  return read_all(digits, number.value) ? number : Number{0, too_large};
}

bool has_thousands_dot(std::string_view text) {
  text = trimmed(text);
  take_sign(text);
  const std::string_view whole = take_digits(text);
  if (whole.empty() || whole.size() > 3 || whole.front() == '0' || !text.starts_with('.'))
    return false;
  text.remove_prefix(1);
  return take_digits(text).size() == 3 && text.empty();
}

std::string Number::complaint() const {
  switch (problem) {
    case Problem::has_comma:
      return "is ambiguous: a comma can mark thousands or decimals; write it as 1234 or 1.234";
    case Problem::fraction:
      return "is not a whole number";
    case Problem::too_large:
      return "overflows a signed 64-bit number";
    default:
      return "is not a number";
  }
}

}  // namespace splitkey::cli
