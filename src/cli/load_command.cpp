#include <memory>

#include "cli/load.hpp"
#include "cli/program.hpp"

namespace splitkey::cli {
namespace {

char delimiter_of(const std::string& word) {
  if (word == "\\t" || word == "tab") return '\t';
  if (word.size() != 1 || word.find_first_of("\"\r\n") == 0) {
    throw WrongCall("--delimiter takes one character other than a quote, or \"tab\"");
  }
  return word.front();
}

}  // namespace

void add_load_command(Program& program) {
  const auto options = std::make_shared<LoadOptions>();
  const auto quotes = std::make_shared<std::string>();
  program.command("Files", "load", "Fold a CSV, TSV or JSON Lines file into keys")
      .text("FILE", options->file, "the file, or - for standard input")
      .text("--key", options->rows.key, "the column that names the key: a name, or a number from 1")
      .choice("[--type]", options->type, {"counter", "max", "min", "set", "distinct"})
      .argument("[--value]", "the column of values; without it, a counter counts rows",
                [options](std::string word) { options->rows.value = std::move(word); })
      .number("[--split]", &Arguments::number,
              "the sub-keys for each key with 1% of the rows or more", 1, kMostSubKeys)
      .text("[--prefix]", options->prefix, "text to put before each key")
      .number("[--scale]", &Arguments::scale, "the decimals to keep: 2 reads 12.50 as 1250", 0, 18)
      .flag("--no-header", "the first row is data")
      .argument(
          "[--delimiter]", "the separator, if it is not to be worked out",
          [options](const std::string& word) { options->rows.delimiter = delimiter_of(word); })
      .choice("[--quotes]", *quotes, {"auto", "csv", "none"})
      .runs([&program, options, quotes](const Arguments& given) {
        if (*quotes == "csv") options->rows.quotes = Quotes::csv;
        if (*quotes == "none") options->rows.quotes = Quotes::none;
        options->rows.has_numeric_value =
            options->rows.value && options->type != "set" && options->type != "distinct";
        if (options->type != "counter" && !options->rows.value) {
          throw WrongCall("--type " + options->type + " needs --value");
        }
        if (given.scale && !options->rows.has_numeric_value) {
          throw WrongCall("--scale needs a --value that is a number");
        }
        if (given.number) options->split = static_cast<std::size_t>(*given.number);
        options->scale = static_cast<int>(given.scale.value_or(0));
        options->rows.header = !given.flag;
        load(*options, [&] { return program.store(); });
      });
}

}  // namespace splitkey::cli
