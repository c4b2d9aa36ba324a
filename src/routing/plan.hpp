#pragma once

// Which rows a key should have, where they go, and which move comes next. Lists of rows are in
// order of position. The generations of planned rows mean nothing.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "routing/row.hpp"

namespace splitkey::detail {

/// `count` rows, as linear hashing gives them: one more row splits one row and leaves the rest.
[[nodiscard]] std::vector<Row> linear_rows(std::size_t count);

/// The present rows of a key, and how many cells each holds.
struct Census {
  std::span<const Row> rows;
  std::span<const std::uint64_t> cells;
};

/// `wanted`, with each row that would hold more than `most_cells` quartered until it would not.
/// Halving would copy each member of a growing set about three times as often.
[[nodiscard]] std::vector<Row> quarter_large(std::span<const Row> wanted, const Census& census,
                                             std::uint64_t most_cells);

/// `wanted`, with each row that would join present ones into more than `most_cells` halved until it
/// would not.
[[nodiscard]] std::vector<Row> unmerge_large(std::span<const Row> wanted, const Census& census,
                                             std::uint64_t most_cells);

struct Topology {
  std::size_t nodes;
  std::function<std::string(std::string_view row_name)> node_of;
};

enum class Placement : std::uint8_t {
  keep_present,  ///< a present row keeps its tag where the balance allows
  replace_all,   ///< no row gets the name of a present one
};

/// Tags `wanted` so that no node has more than its share of them.
void place(std::string_view key, std::span<Row> wanted, std::span<const Row> present,
           const Topology& topology, Placement placement = Placement::keep_present);

struct Move {
  std::vector<Row> sources;
  std::vector<Row> targets;

  [[nodiscard]] bool empty() const { return sources.empty() && targets.empty(); }
};

/// The next move toward `wanted`, or an empty one on arrival. It takes no further rows once it has
/// `enough_cells` to copy, so that writers to the other rows do not wait.
[[nodiscard]] Move next_move(const Census& census, std::span<const Row> wanted,
                             std::uint64_t enough_cells);

}  // namespace splitkey::detail
