#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace splitkey::cli {

/// The place that `wanted` gives if it is a number from 1.
[[nodiscard]] std::optional<std::size_t> column_number(std::string_view wanted);

/// Whether two names are the same but for letter case and spaces around them.
[[nodiscard]] bool same_name(std::string_view a, std::string_view b);

/// The column with this name, or else with this number. Throws `InvalidArgument` if several have
/// the name.
[[nodiscard]] std::optional<std::size_t> find_column(std::span<const std::string> names,
                                                     std::string_view wanted);

/// The message for a column that `find_column` did not find.
[[nodiscard]] std::string no_such_column(std::span<const std::string> names,
                                         std::string_view wanted);

}  // namespace splitkey::cli
