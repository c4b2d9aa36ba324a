#include "cli/input/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "cli/input/number.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"
#include "stores/words.hpp"

namespace splitkey::cli {

using detail::quote;

std::optional<std::size_t> column_number(std::string_view wanted) {
  const std::uint64_t number = detail::to_number(wanted).value_or(0);
  return number == 0 ? std::nullopt : std::optional(number - 1);
}

bool same_name(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::ranges::equal(trimmed(a), trimmed(b), {}, lower, lower);
}

std::optional<std::size_t> find_column(std::span<const std::string> names,
                                       std::string_view wanted) {
  for (const bool exactly : {true, false}) {
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (exactly ? trimmed(names[i]) != wanted : !same_name(names[i], wanted)) continue;
      if (found) {
        throw InvalidArgument(fmt::format(
            "the column name {} is repeated, in columns {} and {}; give the number of one",
            quote(wanted), *found + 1, i + 1));
      }
      found = i;
    }
    if (found) return found;
  }
  const std::optional<std::size_t> place = column_number(wanted);
  return place < names.size() ? place : std::nullopt;
}

std::string no_such_column(std::span<const std::string> names, std::string_view wanted) {
  constexpr std::size_t kMostListed = 100;
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), kMostListed))) {
    list += (list.empty() ? "" : ", ") + quote(trimmed(name));
  }
  return fmt::format("there is no column {}; the columns are {}{}", quote(wanted), list,
                     names.size() > kMostListed ? ", ..." : "");
}

}  // namespace splitkey::cli
