#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace splitkey::cli {

using Fields = std::span<const std::string_view>;

/// How a field that begins with a quote is read. If the field is not quoted by the rules of the
/// mode, its quotes are ordinary characters.
enum class QuoteMode : std::uint8_t {
  standard,     ///< RFC 4180: it can hold separators, line breaks and doubled quotes
  single_line,  ///< the same, but it must end on its own line
  lenient,      ///< as `standard`, but a quote inside it need not be doubled
  literal,      ///< no field is quoted
};

/// A field that begins with a quote.
struct QuotedField {
  enum class Form : std::uint8_t {
    plain,             ///< well formed, and its text needs no quotes
    escaping,          ///< well formed, and holds a separator or a quote
    multi_line,        ///< well formed, and holds a line break
    unclosed,          ///< its quote is never closed
    text_after_quote,  ///< it goes on after its closing quote
  };

  [[nodiscard]] bool is_malformed() const {
    return form == Form::unclosed || form == Form::text_after_quote;
  }

  std::size_t index;
  Form form;
};

/// One record of delimited text. Its fields view that text, or `unescaped_fields`.
struct CsvRecord {
  static constexpr std::size_t kMaxFieldCount = 65'536;

  /// Reads the record at the start of `text`, and stops after `kMaxFieldCount + 1` fields. Returns
  /// false if that depends on later text, which does not exist if `is_complete`.
  [[nodiscard]] bool parse(std::string_view text, bool is_complete, char delimiter, QuoteMode mode);

  [[nodiscard]] bool is_blank() const;
  [[nodiscard]] bool has_malformed_field() const;

  std::vector<std::string_view> fields;
  std::vector<QuotedField> quoted_fields;
  std::forward_list<std::string> unescaped_fields;
  std::size_t size = 0;  ///< in bytes, with its line break
  std::uint64_t line_count = 1;
};

}  // namespace splitkey::cli
