#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cli/input/csv_parser.hpp"

namespace splitkey::cli {

/// How a table is laid out.
struct TableShape {
  CsvDialect dialect;
  std::uint64_t first_line = 0;    ///< of the header, or of the first row if there is none
  std::vector<std::string> names;  ///< the fields on that line; none if the file is empty
  /// A row needs the fields up to the last name that is not blank.
  RowRules rules;
};

/// Works out the separator, and which line is the header, from the start of a file.
[[nodiscard]] TableShape find_shape(const Source& source, const RowOptions& options);

}  // namespace splitkey::cli
