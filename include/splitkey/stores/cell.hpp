#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace splitkey::detail {

/// One entry of a row: a lane with its partial, or a member.
struct Cell {
  std::string field;
  std::string value;

  friend bool operator==(const Cell&, const Cell&) = default;
};

/// In an ordered row, a cell with this value is left out of ordered reads.
inline constexpr std::string_view kTombstone = "\xff";

/// One of the few changes that a store can make to a cell.
struct CellOp {
  enum class Kind : std::uint8_t {
    put,
    erase,
    keep_greater,  ///< by bytes
    keep_lesser,
    add,  ///< to a decimal number, 0 if absent; it answers with the sum, or that it was rejected
  };

  static constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();

  Kind kind = Kind::put;
  std::string field = {};
  std::string value = {};
  std::int64_t amount = 0;
  /// An add is rejected if it overflows. With a limit, which is below 2^53, it is also rejected if
  /// it takes the sum below zero or raises it above the limit.
  std::int64_t limit = kNoLimit;
};

}  // namespace splitkey::detail
