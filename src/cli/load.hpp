#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "cli/input/rows.hpp"
#include "splitkey/keys/client.hpp"

namespace splitkey::cli {

struct LoadOptions {
  std::string file;
  RowOptions rows;
  std::string type = "counter";
  std::optional<std::size_t> split;
  std::string prefix;
  int scale = 0;
};

/// Folds a file into partials, and only then opens the store and writes them. Prints a summary.
void load(const LoadOptions& options, const std::function<Client()>& open_store);

}  // namespace splitkey::cli
