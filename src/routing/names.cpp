#include "routing/names.hpp"

#include <fmt/format.h>

#include <charconv>

namespace splitkey::detail {
namespace {

std::string escape(std::string_view key) {
  std::string out;
  for (const char c : key) {
    if (c == '%' || c == '{' || c == '}') {
      out += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  return out;
}

std::uint32_t number(std::string_view digits, int base = 10) {
  std::uint32_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return value;
}

std::string unescape(std::string_view escaped) {
  std::string out;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    if (escaped[i] == '%') {
      out += static_cast<char>(number(escaped.substr(i + 1, 2), 16));
      i += 2;
    } else {
      out += escaped[i];
    }
  }
  return out;
}

// Cuts the number after the last slash off `text`.
std::uint32_t last_number(std::string_view& text) {
  const std::size_t slash = text.rfind('/');
  const std::uint32_t value = number(text.substr(slash + 1));
  text = text.substr(0, slash);
  return value;
}

}  // namespace

std::string root_name_prefix(std::string_view key_prefix) { return '{' + escape(key_prefix); }

std::string row_name(std::string_view key, const Row& row) {
  if (row.is_root()) return root_name_prefix(key) + '}';
  return fmt::format("#{{{}}}{}/{}/{}", row.tag, escape(key), row.index, row.depth);
}

std::optional<NamedRow> parse_row_name(std::string_view name) {
  if (name.size() < 3) return std::nullopt;
  NamedRow parsed;
  std::string_view key = name.substr(1, name.size() - 2);
  if (name.starts_with('#')) {
    key = name.substr(name.find('}') + 1);
    parsed.row.tag = number(name.substr(2));
    parsed.row.depth = last_number(key);
    parsed.row.index = last_number(key);
  }
  parsed.key = unescape(key);
  if (row_name(parsed.key, parsed.row) != name) return std::nullopt;
  return parsed;
}

}  // namespace splitkey::detail
