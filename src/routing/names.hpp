#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "routing/row.hpp"

namespace splitkey::detail {

/// `{key}` for the root, and `#{tag}key/index/depth` for other rows. Braces and percent signs in
/// the key are percent-encoded, so no two rows share a name and only our braces place a row.
[[nodiscard]] std::string row_name(std::string_view key, const Row& row);

/// How the names of the roots begin, for all keys that begin with `key_prefix`.
[[nodiscard]] std::string root_name_prefix(std::string_view key_prefix);

struct NamedRow {
  std::string key;
  Row row;
};

/// The reverse of `row_name`, less the generation. Empty if the name is not a row's.
[[nodiscard]] std::optional<NamedRow> parse_row_name(std::string_view name);

}  // namespace splitkey::detail
