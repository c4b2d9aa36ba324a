#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cli/input/source.hpp"

namespace splitkey::cli {

/// The longest record of a table or line of JSON, in bytes.
inline constexpr std::size_t kLongestRecord = 16 << 20;

/// What the quotes in a table mean.
enum class Quotes : std::uint8_t {
  automatic,
  csv,   ///< they enclose fields
  none,  ///< they are ordinary characters
};

/// What the user says about a file.
struct RowOptions {
  std::string key;
  std::optional<std::string> value;
  bool header = true;
  std::optional<char> delimiter;
  Quotes quotes = Quotes::automatic;
  bool has_numeric_value = false;
};

/// The two cells that a load needs from one row.
struct InputRow {
  std::uint64_t line = 0;
  std::string_view key;
  std::string_view value;
  bool dots_may_group = false;  ///< the file is of a kind where 1.234 often means 1234
};

using RowSink = std::function<void(const InputRow&)>;

/// Reads a table or JSON Lines, whichever the source holds. Throws `InvalidArgument`, naming the
/// file and line, for anything unreadable or ambiguous.
void read_rows(Source& source, const RowOptions& options, const RowSink& sink);

void read_table(Source& source, const RowOptions& options, const RowSink& sink);
void read_json_lines(Source& source, const RowOptions& options, const RowSink& sink);

}  // namespace splitkey::cli
