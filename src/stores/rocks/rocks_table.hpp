#pragma once

#include <memory>
#include <string>

#include "splitkey/stores/access.hpp"
#include "stores/embedded/table.hpp"

namespace splitkey::detail {

/// The table in a RocksDB folder, which no writer can then open. Each commit is synced. Throws
/// `StoreError`.
[[nodiscard]] std::shared_ptr<Table> open_rocks_table(const std::string& path, Access access);

/// Discards the commits from the first damaged one on. Returns the directory with a copy of the
/// files as they were, or nothing if the database is not damaged. Throws `StoreError`.
[[nodiscard]] std::optional<std::string> recover_rocks_table(const std::string& path);

}  // namespace splitkey::detail
