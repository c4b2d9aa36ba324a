#include "cli/show.hpp"

#include <simdjson.h>

namespace splitkey::cli {

std::string json_string(std::string_view text) {
  const bool utf8 = simdjson::validate_utf8(text);
  std::string out = "\"";
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F can drive a terminal.
    const bool control = utf8 && byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (control) byte = static_cast<unsigned char>(text[++i]);
    if (control || byte < 0x20 || byte == 0x7f || (byte > 0x7f && !utf8)) {
      out += fmt::format("\\u{:04x}", byte);
    } else {
      if (byte == '"' || byte == '\\') out += '\\';
      out += text[i];
    }
  }
  return out + '"';
}

}  // namespace splitkey::cli
