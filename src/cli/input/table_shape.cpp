#include "cli/input/table_shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "cli/input/columns.hpp"
#include "cli/input/csv_parser.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::cli {
namespace {

constexpr std::size_t kSampledRecords = 200;
constexpr std::size_t kMostTitles = 30;

struct Record {
  std::uint64_t line;
  std::vector<std::string> fields;
  bool has_malformed_field;

  [[nodiscard]] std::ptrdiff_t filled() const {
    return std::ranges::count_if(fields, [](const auto& field) { return !trimmed(field).empty(); });
  }
};

std::vector<Record> sample(const Source& source, const CsvDialect& dialect) {
  std::vector<Record> records;
  CsvParser parser(source, dialect, {}, [&](std::uint64_t line, const CsvRecord& record) {
    if (records.size() == kSampledRecords) return;
    records.push_back(
        {line, {record.fields.begin(), record.fields.end()}, record.has_malformed_field()});
  });
  try {
    std::string_view text = source.head();
    for (std::size_t size = 4'096; !text.empty() && records.size() < kSampledRecords; size *= 2) {
      parser.feed(text.substr(0, size));
      text.remove_prefix(std::min(size, text.size()));
    }
    if (text.empty() && source.head_is_everything()) parser.finish();
    // A stray quote must not hide the rows after it.
    if (text.empty() && !source.head_is_everything()) parser.finish_sample();
  } catch (const InvalidArgument&) {  // NOLINT(bugprone-empty-catch)
    // This may be the wrong separator. If it is the right one, reading the file reports the fault.
  }
  return records;
}

std::vector<std::string_view> wanted_names(const RowOptions& options) {
  std::vector<std::string_view> names;
  if (!column_number(options.key)) names.emplace_back(options.key);
  if (options.value && !column_number(*options.value)) names.emplace_back(*options.value);
  return names;
}

bool has_names(const Record& record, std::span<const std::string_view> names) {
  return !names.empty() && std::ranges::all_of(names, [&](std::string_view name) {
    return std::ranges::any_of(record.fields,
                               [&](const auto& field) { return same_name(field, name); });
  });
}

// The first record with the wanted names, under nothing that could itself be the header: a title
// has another number of fields, or fewer filled, or a blank line below it.
std::optional<std::size_t> header_by_name(std::span<const Record> records,
                                          std::span<const std::string_view> names) {
  for (std::size_t i = 0; i < std::min(records.size(), kMostTitles); ++i) {
    if (!has_names(records[i], names)) continue;
    const bool is_title = i + 1 < records.size() && records[i].filled() == 1 &&
                          records[i + 1].filled() > 1 && has_names(records[i + 1], names);
    if (is_title) continue;
    const bool set_apart = i > 0 && records[i].line > records[i - 1].line + 1;
    const bool under_titles = std::ranges::all_of(records.first(i), [&](const Record& above) {
      return above.fields.size() != records[i].fields.size() ||
             above.filled() < records[i].filled();
    });
    return set_apart || under_titles ? std::optional(i) : std::nullopt;
  }
  return std::nullopt;
}

// The first record that is as wide as most, and has more than a title in it.
std::size_t header_by_width(std::span<const Record> records) {
  std::map<std::size_t, std::size_t, std::greater<>> widths;
  for (const Record& record : records) ++widths[record.fields.size()];
  const std::size_t usual =
      std::ranges::max_element(widths, {}, [](const auto& width) { return width.second; })->first;
  for (std::size_t i = 0; usual > 1 && i < std::min(records.size(), kMostTitles); ++i) {
    const Record& record = records[i];
    if (record.filled() > 1 && record.fields.size() + 1 >= usual) return i;
    // One name and a blank, as over an index column.
    if (usual == 2 && record.fields.size() == 2 && trimmed(record.fields[0]).empty()) return i;
  }
  return 0;
}

struct Guess {
  TableShape shape;
  // It has the names; it splits the rows; the rows that fit; the rows whose quotes are well formed.
  std::tuple<bool, bool, std::ptrdiff_t, std::ptrdiff_t> merit;
};

Guess guess(const Source& source, const RowOptions& options, char delimiter) {
  const CsvDialect dialect{delimiter, options.quotes};
  const std::vector<Record> records = sample(source, dialect);
  if (records.empty()) return {{dialect}, {false, false, -1, 0}};
  std::optional<std::size_t> named;
  if (options.header) named = header_by_name(records, wanted_names(options));
  const std::size_t first = named ? *named : options.header ? header_by_width(records) : 0;

  TableShape shape{dialect, records[first].line, records[first].fields};
  shape.rules.column_count = shape.names.size();
  shape.rules.first_line = shape.first_line + (options.header ? 1 : 0);
  for (std::size_t i = 0; i < shape.names.size(); ++i) {
    if (!trimmed(shape.names[i]).empty()) shape.rules.min_field_count = i + 1;
  }
  const auto fitting = std::ranges::count_if(
      std::span(records).subspan(first),
      [&](const Record& row) { return !shape.rules.has_wrong_field_count(row.fields); });
  // A first row with no separator in it may be a title over rows that have one.
  const auto wider =
      std::ranges::count_if(records, [](const Record& row) { return row.fields.size() > 1; });
  const bool splits = shape.names.size() > 1 || (wider > 1 && wider + 1 == std::ssize(records));
  const auto malformed = std::ranges::count_if(records, &Record::has_malformed_field);
  return {std::move(shape), {named.has_value(), splits, splits ? fitting : 0, -malformed}};
}

}  // namespace

TableShape find_shape(const Source& source, const RowOptions& options) {
  if (options.delimiter) return guess(source, options, *options.delimiter).shape;
  std::vector<Guess> guesses;
  for (const char delimiter : {',', '\t', ';', '|'})
    guesses.push_back(guess(source, options, delimiter));
  // Of equals the comma comes first, so a file with one column is read as CSV.
  std::ranges::sort(guesses, std::ranges::greater{}, [](const Guess& one) {
    return std::tuple(one.merit, one.shape.dialect.delimiter == ',', one.shape.dialect.delimiter);
  });
  const Guess& best = guesses[0];
  if (best.merit != guesses[1].merit || !std::get<1>(best.merit)) return best.shape;

  for (const Guess& tied : guesses) {
    if (tied.merit == best.merit && tied.shape.dialect.delimiter == '\t' &&
        source.name().ends_with(".tsv")) {
      return tied.shape;
    }
  }
  throw source.error(best.shape.first_line,
                     fmt::format("the separator could be {} or {}; say which with --delimiter",
                                 detail::quote({&best.shape.dialect.delimiter, 1}),
                                 detail::quote({&guesses[1].shape.dialect.delimiter, 1})));
}

}  // namespace splitkey::cli
