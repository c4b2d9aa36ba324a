#include <fmt/format.h>

#include <algorithm>

#include "cli/input/columns.hpp"
#include "cli/input/csv_parser.hpp"
#include "cli/input/rows.hpp"
#include "cli/input/table_shape.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::cli {
namespace {

std::size_t locate(const Source& source, const TableShape& shape, bool header,
                   const std::string& wanted) {
  try {
    if (header) {
      if (const auto found = find_column(shape.names, wanted)) return *found;
      throw InvalidArgument(no_such_column(shape.names, wanted));
    }
    if (const auto place = column_number(wanted); place && *place < shape.names.size())
      return *place;
    throw InvalidArgument(
        fmt::format("there is no column {}; with --no-header, give a number from 1 to {}",
                    detail::quote(wanted), shape.names.size()));
  } catch (const InvalidArgument& error) {
    throw source.error(shape.first_line, error.what());
  }
}

// Decides from the start of a TSV file whether its quotes are ordinary characters.
bool has_literal_quotes(const Source& source, const TableShape& shape) {
  if (shape.dialect.delimiter != '\t' || shape.dialect.quotes != Quotes::automatic ||
      source.head().find('"') == std::string_view::npos) {
    return false;
  }
  CsvParser parser(source, shape.dialect, shape.rules, [](std::uint64_t, const CsvRecord&) {});
  try {
    parser.feed(source.head());
    source.head_is_everything() ? parser.finish() : parser.finish_sample();
  } catch (const InvalidArgument&) {  // NOLINT(bugprone-empty-catch): reading the file reports it
  }
  return parser.get_statistics().suggests_literal_quotes();
}

}  // namespace

void read_table(Source& source, const RowOptions& options, const RowSink& sink) {
  TableShape shape = find_shape(source, options);
  RowRules& rules = shape.rules;
  if (!shape.names.empty()) {
    rules.key_index = locate(source, shape, options.header, options.key);
    rules.value_index =
        options.value ? locate(source, shape, options.header, *options.value) : rules.key_index;
    rules.has_numeric_value = options.has_numeric_value;
    rules.min_field_count =
        std::max({rules.min_field_count, rules.key_index + 1, rules.value_index + 1});
  }
  shape.dialect.prefers_literal_quotes = has_literal_quotes(source, shape);
  CsvParser parser(source, shape.dialect, rules, [&](std::uint64_t line, const CsvRecord& record) {
    const Fields fields = record.fields;
    if (shape.names.empty())
      throw source.error(line, "the first row is not within the first 1 MiB");
    if (line < rules.first_line) return;
    if (rules.has_wrong_field_count(fields)) {
      throw source.error(
          line, fmt::format("the row is {}: it has {} column{}, and line {} has {}",
                            fields.size() < rules.min_field_count ? "short" : "long", fields.size(),
                            fields.size() == 1 ? "" : "s", shape.first_line, shape.names.size()));
    }
    sink(
        {line, fields[rules.key_index], fields[rules.value_index], shape.dialect.delimiter == ';'});
  });
  for (std::string_view piece = source.next(); !piece.empty(); piece = source.next())
    parser.feed(piece);
  parser.finish();
}

}  // namespace splitkey::cli
