#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "keys/directory.hpp"
#include "keys/session.hpp"

namespace splitkey::detail {

/// Writes cells to the targets of the move in `directory`, buffering a bounded number of bytes.
class TargetFiller {
 public:
  TargetFiller(const Session& session, std::string_view key, const Directory& directory);

  /// Routes `cell` to the target that owns it. Adding a cell again changes nothing.
  void add(Cell&& cell);
  /// Sends the buffered cells, and returns the number of cells in all targets.
  std::uint64_t flush();
  /// The number of cells in each target, as of the last `flush`.
  [[nodiscard]] std::span<const std::uint64_t> get_cell_counts() const { return cell_counts_; }

 private:
  const Session& session_;
  std::string_view key_;
  const Directory& directory_;
  std::vector<std::vector<Cell>> pages_;
  std::vector<std::uint64_t> cell_counts_;
  std::size_t buffered_bytes_ = 0;
  bool has_reset_targets_ = false;
};

}  // namespace splitkey::detail
