#include "cli/input/csv_parser.hpp"

#include <fmt/format.h>

#include <utility>

namespace splitkey::cli {
namespace {

using Form = QuotedField::Form;

// In prose, unlike in a row, a space follows every comma or semicolon.
bool is_prose(Fields fields) {
  return fields.size() > 1 && std::ranges::all_of(fields.subspan(1), [](std::string_view field) {
           return field.starts_with(' ');
         });
}

// The readings of a record, from the most to the least likely.
std::span<const QuoteMode> get_quote_modes(const CsvDialect& dialect) {
  using enum QuoteMode;
  static constexpr QuoteMode kForcedCsv[] = {standard, lenient};
  static constexpr QuoteMode kCsv[] = {standard, single_line, lenient};
  static constexpr QuoteMode kQuotedTsv[] = {standard, single_line, literal, lenient};
  static constexpr QuoteMode kLiteralTsv[] = {literal, standard};
  if (dialect.quotes == Quotes::csv) return kForcedCsv;
  if (dialect.delimiter != '\t') return kCsv;
  if (dialect.prefers_literal_quotes) return kLiteralTsv;
  return kQuotedTsv;
}

}  // namespace

void CsvParser::feed(std::string_view text) {
  unparsed_ += text;
  unparsed_.erase(0, parse_records(unparsed_, false));
}

void CsvParser::finish() {
  parse_records(unparsed_, true);
  if (rules_) check_ambiguous_quotes();
}

void CsvParser::finish_sample() {
  parse_records(std::string_view(unparsed_).substr(0, unparsed_.find_last_of("\r\n") + 1), true);
}

// Returns the number of bytes that it has parsed.
std::size_t CsvParser::parse_records(std::string_view text, bool is_end) {
  const QuoteMode mode = dialect_.quotes == Quotes::none ? QuoteMode::literal : QuoteMode::standard;
  std::size_t offset = 0;
  while (offset < text.size()) {
    // A quote that is still open at the limit of a record's size is never closed.
    const std::string_view window = text.substr(offset, kLongestRecord + 1);
    const bool is_complete = is_end || window.size() > kLongestRecord;
    if (!record_.parse(window, is_complete, dialect_.delimiter, mode)) break;
    const bool is_blank = record_.is_blank();
    if (!record_.quoted_fields.empty() && !is_blank && !resolve_quotes(window, is_complete)) break;
    if (record_.size > kLongestRecord)
      throw source_.error(line_, "the row is over the limit of 16 MiB");
    if (record_.fields.size() > CsvRecord::kMaxFieldCount)
      throw source_.error(line_, "the row has over 65,536 columns");
    if (!is_blank) {
      ++statistics_.record_count;
      sink_(line_, record_);
    }
    line_ += record_.line_count;
    offset += record_.size;
  }
  return offset;
}

// `record_` is the standard reading of `text`. This replaces it with the first reading that gives
// one row. Returns false if that depends on later text.
bool CsvParser::resolve_quotes(std::string_view text, bool is_complete) {
  const bool has_stray_quote = record_.has_malformed_field() ||
                               !has_expected_field_count(record_) || spans_rows(text, record_);
  if (has_stray_quote || dialect_.prefers_literal_quotes) {
    CsvRecord candidate;
    for (const QuoteMode mode : get_quote_modes(dialect_)) {
      if (!candidate.parse(text, is_complete, dialect_.delimiter, mode)) return false;
      if (!has_expected_field_count(candidate)) continue;
      if (spans_rows(text, candidate)) {
        if (dialect_.delimiter == '\t') continue;  // a field rarely holds tabs
        if (spanned_line_count_ == 0)
          first_spanning_quote_ = {line_, candidate.quoted_fields.front().index};
        spanned_line_count_ += candidate.line_count - 1;
      }
      std::swap(record_, candidate);
      count_quotes(candidate, has_stray_quote);
      check_quoted_fields();
      return true;
    }
  }
  count_quotes(record_, has_stray_quote);
  check_quoted_fields();
  return true;
}

bool CsvParser::has_expected_field_count(const CsvRecord& record) const {
  return !has_rules() || !rules_->has_wrong_field_count(record.fields);
}

// Whether most of the lines of `record` are rows by themselves, as between two stray quotes.
bool CsvParser::spans_rows(std::string_view text, const CsvRecord& record) const {
  if (record.line_count == 1 || dialect_.quotes == Quotes::csv) return false;
  const RowRules rules =
      has_rules() ? *rules_ : RowRules{record.fields.size(), record.fields.size()};
  const auto is_row = [&](Fields fields) {
    if (rules.has_wrong_field_count(fields) || (is_prose(fields) && !is_prose(record.fields)))
      return false;
    if (!rules.has_numeric_value) return true;
    std::string_view value = trimmed(fields[rules.value_index]);
    if (value.starts_with('"')) value.remove_prefix(1);
    if (value.ends_with('"')) value.remove_suffix(1);
    return value.empty() || parse_number(value).problem != Number::Problem::not_a_number;
  };
  std::int64_t row_majority = 0;
  CsvRecord line;
  for (text = text.substr(0, record.size);
       !text.empty() && line.parse(text, true, dialect_.delimiter, QuoteMode::single_line);
       text.remove_prefix(line.size)) {
    if (!line.is_blank()) row_majority += is_row(line.fields) ? 1 : -1;
  }
  return row_majority > 0;
}

void CsvParser::count_quotes(const CsvRecord& standard_record, bool has_stray_quote) {
  bool is_escaping = false;
  for (const QuotedField& field : standard_record.quoted_fields) {
    is_escaping |= field.form != Form::plain;
    if (!first_used_quote_ && has_rules() && rules_->is_used(field.index) && !field.is_malformed())
      first_used_quote_ = {line_, field.index};
    has_used_stray_quote_ |= has_stray_quote && has_rules() && rules_->is_used(field.index);
  }
  if (has_stray_quote) {
    ++statistics_.stray_count;
    return;
  }
  ++statistics_.quoted_count;
  if (is_escaping) ++statistics_.escaping_count;
  if (standard_record.line_count > 1) ++statistics_.multi_line_count;
}

// A malformed field stops a load only if it is a key or value of CSV, or if it breaks its row.
void CsvParser::check_quoted_fields() const {
  if (!has_rules()) return;
  const bool is_strict = dialect_.delimiter != '\t' || dialect_.quotes == Quotes::csv;
  for (const QuotedField& field : record_.quoted_fields) {
    if (!field.is_malformed()) continue;
    if (has_expected_field_count(record_) && !(is_strict && rules_->is_used(field.index))) continue;
    throw source_.error(
        line_, fmt::format("column {} {}, or pass --quotes none if quotes are ordinary characters",
                           field.index + 1,
                           field.form == Form::unclosed
                               ? "opens a quote that is never closed; close it"
                               : "goes on after its closing quote; double each quote inside it"));
  }
}

void CsvParser::check_ambiguous_quotes() const {
  constexpr const char* kAdvice =
      "pass --quotes none if quotes are ordinary characters, or --quotes csv if they enclose "
      "fields";
  if (first_spanning_quote_) {
    const InvalidArgument error =
        source_.error(first_spanning_quote_->line,
                      fmt::format("the quote in column {} encloses lines that look like rows; {}",
                                  first_spanning_quote_->index + 1, kAdvice));
    // Among many fields with line breaks, a few resemble rows by chance.
    if (2 * spanned_line_count_ > statistics_.multi_line_count) throw InvalidArgument(error);
    fmt::print(stderr, "splitkey: read as one field: {}\n", error.what());
  }
  if (first_used_quote_ && has_used_stray_quote_ && dialect_.delimiter == '\t' &&
      dialect_.quotes == Quotes::automatic && statistics_.suggests_literal_quotes() &&
      !dialect_.prefers_literal_quotes) {
    throw source_.error(
        first_used_quote_->line,
        fmt::format("column {} is in quotes, but later rows use quotes as ordinary characters; {}",
                    first_used_quote_->index + 1, kAdvice));
  }
}

}  // namespace splitkey::cli
