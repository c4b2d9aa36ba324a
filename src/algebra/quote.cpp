#include "splitkey/algebra/quote.hpp"

#include <cstddef>

namespace splitkey::detail {

std::string printable(std::string_view text) {
  constexpr std::string_view kNamed = "\\\t\n\r";
  constexpr std::string_view kNames = "\\tnr";
  constexpr std::string_view kHex = "0123456789abcdef";
  const auto byte = [&](std::size_t i) -> unsigned {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  // U+0080 to U+009F are control characters too.
  const auto starts_c1 = [&](std::size_t i) { return byte(i) == 0xc2 && byte(i + 1) >> 5 == 4; };
  std::string out;
  out.reserve(text.size());
  unsigned continuations = 0;  // that the UTF-8 character under way still needs
  for (std::size_t i = 0; i < text.size(); ++i) {
    const unsigned c = byte(i);
    const bool stray_c1 = c >> 5 == 4 && continuations == 0;
    if (c >> 6 == 2 && continuations > 0) {
      --continuations;
    } else {
      continuations = c < 0xc2 || c > 0xf4 || starts_c1(i) ? 0 : c < 0xe0 ? 1 : c < 0xf0 ? 2 : 3;
    }
    if (const std::size_t named = kNamed.find(text[i]); named != std::string_view::npos) {
      out += {'\\', kNames[named]};
    } else if (c < 0x20 || c == 0x7f || starts_c1(i) || stray_c1) {
      out += {'\\', 'x', kHex[c >> 4], kHex[c & 15]};
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 100;
  return '"' + printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace splitkey::detail
