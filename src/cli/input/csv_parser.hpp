#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cli/input/csv_record.hpp"
#include "cli/input/number.hpp"
#include "cli/input/rows.hpp"

namespace splitkey::cli {

/// What a table's rows look like. It decides between the readings of a record with a stray quote.
struct RowRules {
  /// Whether a row has too few fields, or too many that are not blank.
  template <class Row>
  [[nodiscard]] bool has_wrong_field_count(const Row& fields) const {
    for (std::size_t i = column_count; i < fields.size(); ++i) {
      if (!trimmed(fields[i]).empty()) return true;
    }
    return fields.size() < min_field_count;
  }

  [[nodiscard]] bool is_used(std::size_t index) const {
    return index == key_index || index == value_index;
  }

  std::size_t column_count = 0;
  std::size_t min_field_count = 0;
  std::uint64_t first_line = 0;  ///< the rules do not apply to the titles and header above it
  std::size_t key_index = 0;
  std::size_t value_index = 0;
  bool has_numeric_value = false;
};

/// How the records so far have used quotes.
struct QuoteStatistics {
  /// Whether the program that wrote a TSV file seems to treat quotes as ordinary characters.
  [[nodiscard]] bool suggests_literal_quotes() const {
    return stray_count > escaping_count && 2 * quoted_count <= record_count;
  }

  std::uint64_t record_count = 0;
  // Each counts records.
  std::uint64_t stray_count = 0;       ///< with a quote that quotes nothing
  std::uint64_t quoted_count = 0;      ///< with a quoted field, and no stray quote
  std::uint64_t escaping_count = 0;    ///< of those, with a field that needs its quotes
  std::uint64_t multi_line_count = 0;  ///< of those, with a line break in a field
};

struct CsvDialect {
  char delimiter = ',';
  Quotes quotes = Quotes::automatic;
  bool prefers_literal_quotes = false;  ///< only for TSV with `Quotes::automatic`
};

/// Splits delimited text into records, and counts lines. It passes over blank records, and keeps
/// the bytes of the others as they are. A stray quote never joins rows without a message.
class CsvParser {
 public:
  using Sink = std::function<void(std::uint64_t line, const CsvRecord& record)>;

  /// Without `rules`, it accepts every record, as for a sample of a file.
  CsvParser(const Source& source, const CsvDialect& dialect, const std::optional<RowRules>& rules,
            Sink sink)
      : source_(source), dialect_(dialect), rules_(rules), sink_(std::move(sink)) {}

  void feed(std::string_view text);
  void finish();
  /// Ends the text at its last line break, where it is only the start of a file.
  void finish_sample();

  [[nodiscard]] const QuoteStatistics& get_statistics() const { return statistics_; }

 private:
  struct FieldLocation {
    std::uint64_t line;
    std::size_t index;
  };

  std::size_t parse_records(std::string_view text, bool is_end);
  [[nodiscard]] bool resolve_quotes(std::string_view text, bool is_complete);
  [[nodiscard]] bool has_rules() const { return rules_ && line_ >= rules_->first_line; }
  [[nodiscard]] bool has_expected_field_count(const CsvRecord& record) const;
  [[nodiscard]] bool spans_rows(std::string_view text, const CsvRecord& record) const;
  void count_quotes(const CsvRecord& standard_record, bool has_stray_quote);
  void check_quoted_fields() const;
  void check_ambiguous_quotes() const;

  const Source& source_;
  CsvDialect dialect_;
  std::optional<RowRules> rules_;
  Sink sink_;

  std::string unparsed_;
  CsvRecord record_;
  std::uint64_t line_ = 1;
  QuoteStatistics statistics_;
  std::optional<FieldLocation> first_used_quote_;  // whose reading changes a key or value
  bool has_used_stray_quote_ = false;
  std::optional<FieldLocation> first_spanning_quote_;
  std::uint64_t spanned_line_count_ = 0;
};

}  // namespace splitkey::cli
