#include "cli/input/rows.hpp"

#include <array>
#include <utility>

namespace splitkey::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf16 = "is UTF-16 text; save it as UTF-8";
constexpr std::string_view kSpreadsheet = "is a spreadsheet or an archive; save it as CSV";
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kOtherFormats{{
    {"\xff\xfe", kUtf16},
    {"\xfe\xff", kUtf16},
    {"PK\x03\x04", kSpreadsheet},
    {"\xd0\xcf\x11\xe0", kSpreadsheet},
    {"\x1f\x8b", "is compressed with gzip; pipe it through zcat into `splitkey load -`"},
}};

// The first two characters that are not white space.
std::string opening(std::string_view text) {
  std::string marks;
  for (std::size_t i = 0; i < text.size() && marks.size() < 2; ++i) {
    if (" \t\r\n"sv.find(text[i]) == std::string_view::npos) marks += text[i];
  }
  return marks;
}

}  // namespace

void read_rows(Source& source, const RowOptions& options, const RowSink& sink) {
  for (const auto& [signature, complaint] : kOtherFormats) {
    if (source.head().starts_with(signature))
      throw source.error(1, "the file " + std::string(complaint));
  }
  if (source.head().substr(0, 2).find('\0') != std::string_view::npos) {
    throw source.error(1, "the file is binary or UTF-16 text; save it as UTF-8");
  }
  if (source.head().starts_with("\xef\xbb\xbf")) source.skip(3);

  const std::string start = options.delimiter ? "" : opening(source.head());
  if (start == "[{") {
    throw source.error(1,
                       "the file is one JSON array; give one object a line, as `jq -c '.[]'` does");
  }
  const bool json = start == "{\"" || start == "{}" ||
                    (start.starts_with('{') && source.name().ends_with(".jsonl"));
  (json ? read_json_lines : read_table)(source, options, sink);
}

}  // namespace splitkey::cli
