#include <simdjson.h>

#include <array>
#include <bit>
#include <vector>

#include "cli/input/columns.hpp"
#include "cli/input/number.hpp"
#include "cli/input/rows.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::cli {
namespace {

namespace json = simdjson::ondemand;

// A field as a cell: a number keeps its digits, and null is empty. An array or object gives none.
std::optional<std::string_view> cell_of(json::value value) {
  switch (value.type()) {
    case json::json_type::string:
      return value.get_string().value();
    case json::json_type::number: {
      const std::string_view token = trimmed(value.raw_json_token());
      const Number::Problem problem = parse_number(token).problem;
      if (problem != Number::Problem::not_a_number) return token;
      throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
    }
    case json::json_type::boolean:
      return value.get_bool().value() ? "true" : "false";
    case json::json_type::null:
      if (value.is_null()) return "";
      throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
    default:
      return std::nullopt;
  }
}

// Replaces each control character, and each byte that is not valid UTF-8, with `replacement`.
std::string replace_invalid_bytes(std::string_view text, std::string_view replacement) {
  std::string result;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const std::string_view character =
        text.substr(0, static_cast<std::size_t>(std::max(1, std::countl_one(lead))));
    const bool is_valid = lead >= ' ' && (lead < 0x80 || simdjson::validate_utf8(character));
    result += is_valid ? character : replacement;
    text.remove_prefix(is_valid ? character.size() : 1);
  }
  return result;
}

class JsonLines {
 public:
  JsonLines(const Source& source, const RowOptions& options, const RowSink& sink)
      : source_(source), sink_(sink), wanted_{options.key, options.value.value_or(options.key)} {}

  void feed(std::string_view text) {
    while (!text.empty()) {
      if (std::exchange(after_return_, false) && text.front() == '\n') text.remove_prefix(1);
      const auto end = static_cast<std::size_t>(
          std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
      text_ += text.substr(0, end);
      if (text_.size() > kLongestRecord)
        throw source_.error(line_, "the line is over the limit of 16 MiB");
      if (end == text.size()) return;
      after_return_ = text[end] == '\r';
      text.remove_prefix(end + 1);
      end_line();
    }
  }

  void finish() {
    end_line();
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (first_line_ != 0 && !found_[i]) {
        throw source_.error(first_line_, no_such_column(first_names_, wanted_[i]));
      }
    }
  }

 private:
  void end_line() {
    if (!trimmed(text_).empty()) sink_(parse());
    text_.clear();
    ++line_;
  }

  InputRow parse() try {
    try {
      return parse_object(text_);
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() != simdjson::UTF8_ERROR && error.error() != simdjson::UNESCAPED_CHARS)
        throw;
      // The invalid bytes are in other columns if the key and value do not depend on them.
      std::string narrow = replace_invalid_bytes(text_, " ");
      const InputRow first = parse_object(narrow);
      const std::pair<std::string, std::string> first_cells(first.key, first.value);
      text_ = replace_invalid_bytes(text_, "  ");
      const InputRow second = parse_object(text_);
      if (first_cells.first != second.key || first_cells.second != second.value) throw;
      return second;
    }
  } catch (const simdjson::simdjson_error& error) {
    throw source_.error(line_, std::string("the line is not one JSON object: ") + error.what());
  } catch (const InvalidArgument& error) {
    throw source_.error(line_, error.what());
  }

  InputRow parse_object(std::string& text) {
    read_fields(text);
    if (first_line_ == 0) {
      first_line_ = line_;
      first_names_ = names_;
    }
    return {line_, pick(0), pick(1)};
  }

  // It parses only the values that the load may use, so that another cannot stop it.
  void read_fields(std::string& text) {
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    json::document document = parser_.iterate(text.data(), text.size(), text.capacity());
    cells_.clear();
    for (json::field field : document.get_object()) {
      const std::size_t index = cells_.size();
      if (names_.size() == index) names_.emplace_back();
      std::string_view name;
      names_[index] = field.unescaped_key().get(name) == simdjson::SUCCESS ? name : "";
      const bool may_be_used = std::ranges::any_of(wanted_, [&](const std::string& column) {
        return same_name(names_[index], column) || column_number(column) == index;
      });
      cells_.push_back(may_be_used ? cell_of(field.value()) : std::nullopt);
    }
    names_.resize(cells_.size());
    if (document.current_location().error() == simdjson::SUCCESS) {
      throw InvalidArgument("something follows the JSON object; give one object a line");
    }
  }

  std::string_view pick(std::size_t which) {
    const std::optional<std::size_t> place = find_column(names_, wanted_[which]);
    if (!place) return {};
    found_[which] = true;
    if (const auto& cell = cells_[*place]) return *cell;
    throw InvalidArgument("column " + detail::quote(wanted_[which]) +
                          " holds an array or object, not a string or number");
  }

  const Source& source_;
  const RowSink& sink_;
  std::array<std::string, 2> wanted_;
  std::array<bool, 2> found_{};
  json::parser parser_;
  std::string text_;
  std::vector<std::string> names_;
  std::vector<std::optional<std::string_view>> cells_;
  std::vector<std::string> first_names_;
  std::uint64_t first_line_ = 0;
  std::uint64_t line_ = 1;
  bool after_return_ = false;
};

}  // namespace

void read_json_lines(Source& source, const RowOptions& options, const RowSink& sink) {
  JsonLines lines(source, options, sink);
  for (std::string_view piece = source.next(); !piece.empty(); piece = source.next())
    lines.feed(piece);
  lines.finish();
}

}  // namespace splitkey::cli
