#include "cli/input/csv_record.hpp"

#include <algorithm>
#include <optional>

#include "cli/input/number.hpp"

namespace splitkey::cli {
namespace {

using Form = QuotedField::Form;

bool is_field_end(char c, char delimiter) { return c == delimiter || c == '\n' || c == '\r'; }

std::uint64_t count_line_breaks(std::string_view text) {
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) ++count;
  }
  return count;
}

struct ClosingQuote {
  std::optional<std::size_t> index;  // empty if the field is not quoted
  Form form;
};

// Finds the end of a field whose inner quotes are not doubled. A separator that has a space after
// it belongs to the text.
std::optional<ClosingQuote> find_lenient_closing_quote(std::string_view text, bool is_complete,
                                                       char delimiter) {
  for (std::size_t index = text.find('"', 1);; index = text.find('"', index + 1)) {
    if (!is_complete && (index >= text.size() || index + 2 >= text.size())) return std::nullopt;
    if (index >= text.size()) return ClosingQuote{{}, Form::unclosed};
    const std::string_view rest = text.substr(index + 1, 2);
    if (rest.empty() || (is_field_end(rest[0], delimiter) && rest != std::string{delimiter, ' '}))
      return ClosingQuote{index, Form::text_after_quote};
  }
}

// `text` begins with a quote. Returns nothing if the result depends on later text.
std::optional<ClosingQuote> find_closing_quote(std::string_view text, bool is_complete,
                                               char delimiter, QuoteMode mode) {
  Form form = Form::plain;
  for (std::size_t index = 1;; index += 2) {
    index = mode == QuoteMode::single_line ? text.find_first_of("\"\r\n", index)
                                           : text.find('"', index);
    if (index >= text.size() - 1 && !is_complete) return std::nullopt;
    if (index >= text.size() || text[index] != '"') return ClosingQuote{{}, Form::unclosed};
    if (index + 1 == text.size() || is_field_end(text[index + 1], delimiter))
      return ClosingQuote{index, form};
    if (text[index + 1] != '"') break;
    form = Form::escaping;
  }
  if (mode == QuoteMode::lenient) return find_lenient_closing_quote(text, is_complete, delimiter);
  return ClosingQuote{{}, Form::text_after_quote};
}

std::string unescape_quotes(std::string_view text) {
  std::string unescaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unescaped += text[i];
    if (text.substr(i).starts_with("\"\"")) ++i;
  }
  return unescaped;
}

void add_quoted_field(CsvRecord& record, std::string_view content, char delimiter) {
  Form& form = record.quoted_fields.back().form;
  const bool has_quote = form != Form::plain;
  if (std::ranges::any_of(content, [=](char c) { return is_field_end(c, delimiter); })) {
    const std::uint64_t line_break_count = count_line_breaks(content);
    record.line_count += line_break_count;
    if (form != Form::text_after_quote)
      form = line_break_count > 0 ? Form::multi_line : Form::escaping;
  }
  if (has_quote) content = record.unescaped_fields.emplace_front(unescape_quotes(content));
  record.fields.push_back(content);
}

}  // namespace

bool CsvRecord::parse(std::string_view text, bool is_complete, char delimiter, QuoteMode mode) {
  fields.clear();
  quoted_fields.clear();
  unescaped_fields.clear();
  line_count = 1;
  for (std::size_t begin = 0;;) {
    std::size_t end = begin;
    if (begin < text.size() && text[begin] == '"' && mode != QuoteMode::literal) {
      const auto closing = find_closing_quote(text.substr(begin), is_complete, delimiter, mode);
      if (!closing) return false;
      quoted_fields.push_back({fields.size(), closing->form});
      if (closing->index) {
        add_quoted_field(*this, text.substr(begin + 1, *closing->index - 1), delimiter);
        end += *closing->index + 1;
      }
    }
    if (end == begin) {
      while (end < text.size() && !is_field_end(text[end], delimiter)) ++end;
      fields.emplace_back(text.data() + begin, end - begin);
    }
    if (end + 1 >= text.size() && !is_complete) return false;
    size = std::min(end + 1, text.size());
    if (end == text.size() || fields.size() > kMaxFieldCount) return true;
    if (text[end] != delimiter) {
      if (text.substr(end).starts_with("\r\n")) ++size;
      return true;
    }
    begin = end + 1;
  }
}

bool CsvRecord::is_blank() const {
  return std::ranges::all_of(fields, [](std::string_view field) { return trimmed(field).empty(); });
}

bool CsvRecord::has_malformed_field() const {
  return std::ranges::any_of(quoted_fields, &QuotedField::is_malformed);
}

}  // namespace splitkey::cli
