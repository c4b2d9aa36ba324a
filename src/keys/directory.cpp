// The text is a line with the type, and a line of words:
//   (whole|short|free) LAYOUT LIFE EPOCH ASKED GOAL ROW... [< SOURCE...] [> TARGET...]
// Numbers are hexadecimal, and a row is INDEX.DEPTH.TAG.GENERATION.

#include "keys/directory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"
#include "splitkey/algebra/refusals.hpp"
#include "stores/words.hpp"

namespace splitkey::detail {
namespace {

void require_readable(bool readable) {
  if (!readable)
    throw StoreError("a key's directory is damaged, or was written by a newer splitkey");
}

template <class Number>
void read_number(std::string_view& text, char separator, Number& number) {
  const std::string_view word = cut(text, separator);
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number, 16);
  require_readable(error == std::errc() && end == word.data() + word.size());
}

Row read_row(std::string_view word) {
  Row row;
  read_number(word, '.', row.index);
  read_number(word, '.', row.depth);
  read_number(word, '.', row.tag);
  read_number(word, ' ', row.generation);
  require_readable(row.depth < 32 && row.index >> row.depth == 0);
  return row;
}

void write_rows(std::string& text, std::string_view mark, const std::vector<Row>& rows) {
  if (!rows.empty()) text += mark;
  for (const Row& row : rows) {
    fmt::format_to(std::back_inserter(text), " {:x}.{:x}.{:x}.{:x}", row.index, row.depth, row.tag,
                   row.generation);
  }
}

}  // namespace

bool Directory::lists(const Row& row) const {
  return !rows.empty() && rows[owner_of(rows, row.start())] == row;
}

bool Directory::holds_numbers() const {
  const bool single =
      type.starts_with("max<") || type.starts_with("min<") || type.starts_with("register<");
  return type == "counter" || layout == CellLayout::stock ||
         (single && !type.ends_with("<string>"));
}

const char* Directory::why_whole() const {
  if (type.starts_with("fifo<")) return SPLITKEY_REFUSE_FIFO;
  return type.starts_with("unique<") ? SPLITKEY_REFUSE_UNIQUE : SPLITKEY_REFUSE_WHOLE;
}

void Directory::begin_life(const Shape& shape, std::uint64_t random) {
  type = shape.type;
  whole = shape.whole;
  layout = shape.layout;
  life = random / kMostSubKeys * kMostSubKeys;
  asked = goal = 1;
  pooled = false;
}

void Directory::check(std::string_view key, const Shape& shape) const {
  if (!exists()) return;
  if (type != shape.type) {
    throw WrongType(fmt::format("the key {} holds a {}, not a {}; delete it, or use another name",
                                quote(key), printable(type), shape.type));
  }
  if (shape.whole && !whole) {
    throw WrongType(fmt::format("the key {} was not made as a whole key: {}", quote(key),
                                SPLITKEY_REFUSE_ORDERED));
  }
}

std::string Directory::to_text() const {
  std::string text = fmt::format("{}\n{} {} {:x} {:x} {:x} {:x}", type,
                                 whole    ? "whole"
                                 : pooled ? "short"
                                          : "free",
                                 static_cast<char>(layout), life, epoch, asked, goal);
  write_rows(text, "", rows);
  write_rows(text, " <", move.sources);
  write_rows(text, " >", move.targets);
  return text;
}

std::string claim_of(const Shape& shape) { return shape.type + (shape.whole ? "\nwhole" : "\n"); }

DirectoryPtr parse_directory(std::string text) {
  // Never destroyed, so that a global client can finish its writes at exit.
  static const auto* const kUnwritten = new StoredDirectory();
  if (text.empty()) return {DirectoryPtr(), kUnwritten};

  auto directory = std::make_shared<StoredDirectory>();
  directory->text = std::move(text);
  std::string_view rest = directory->text;
  directory->type = cut(rest, '\n');
  const std::string_view whole = cut(rest, ' ');
  const std::string_view layout = cut(rest, ' ');
  require_readable((whole == "whole" || whole == "short" || whole == "free") &&
                   layout.size() == 1 &&
                   std::string_view("lsmo").find(layout) != std::string_view::npos);
  directory->whole = whole == "whole";
  directory->pooled = whole == "short";
  directory->layout = static_cast<CellLayout>(layout[0]);
  read_number(rest, ' ', directory->life);
  read_number(rest, ' ', directory->epoch);
  read_number(rest, ' ', directory->asked);
  read_number(rest, ' ', directory->goal);
  require_readable(directory->asked - 1 < kMostSubKeys && directory->goal - 1 < kMostSubKeys);

  std::vector<Row>* list = &directory->rows;
  list->clear();
  while (!rest.empty()) {
    const std::string_view word = cut(rest, ' ');
    if (word == "<" || word == ">") {
      list = word == "<" ? &directory->move.sources : &directory->move.targets;
    } else {
      list->push_back(read_row(word));
    }
  }
  Position covered = 0;
  for (const Row& row : directory->rows) {
    require_readable(row.start() == covered);
    covered = row.stop();
  }
  require_readable(covered % kEndPosition == 0);
  return directory;
}

}  // namespace splitkey::detail
