#include "routing/plan.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "routing/names.hpp"

namespace splitkey::detail {
namespace {

constexpr std::uint32_t kGreatestDepth = 24;

bool same_share(const Row& a, const Row& b) { return a.index == b.index && a.depth == b.depth; }

std::uint64_t expected_cells(const Row& row, const Census& census) {
  std::size_t i = owner_of(census.rows, row.start());
  if (census.rows[i].depth <= row.depth)
    return census.cells[i] >> (row.depth - census.rows[i].depth);
  std::uint64_t cells = 0;
  for (; i < census.rows.size() && census.rows[i].start() < row.stop(); ++i)
    cells += census.cells[i];
  return cells;
}

void push_quartered(const Row& row, const Census& census, std::uint64_t most_cells,
                    std::vector<Row>& out) {
  if (row.depth >= kGreatestDepth || expected_cells(row, census) <= most_cells) {
    return out.push_back(row);
  }
  for (const std::uint32_t quarter : {0U, 2U, 1U, 3U}) {
    push_quartered({row.index | quarter << row.depth, row.depth + 2}, census, most_cells, out);
  }
}

void push_unmerged(const Row& row, const Census& census, std::uint64_t most_cells,
                   std::vector<Row>& out) {
  const bool joins = census.rows[owner_of(census.rows, row.start())].depth > row.depth;
  if (!joins || expected_cells(row, census) <= most_cells) return out.push_back(row);
  for (const std::uint32_t half : {0U, 1U})
    push_unmerged({row.index | half << row.depth, row.depth + 1}, census, most_cells, out);
}

/// How many rows each node has taken. Every node may take an even share, and a few one more.
class Loads {
 public:
  Loads(std::size_t rows, std::size_t nodes) : share_(rows / nodes), extras_(rows % nodes) {}

  bool take(const std::string& node) {
    std::size_t& load = loads_[node];
    if (load > share_ || (load == share_ && extras_ == 0)) return false;
    if (load++ == share_) --extras_;
    return true;
  }

 private:
  std::map<std::string, std::size_t> loads_;
  std::size_t share_;
  std::size_t extras_;
};

}  // namespace

std::vector<Row> linear_rows(std::size_t count) {
  const auto depth = static_cast<std::uint32_t>(std::bit_width(count) - 1);
  const std::size_t whole = std::size_t{1} << depth;
  std::vector<Row> rows;
  rows.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    rows.push_back({i, i >= whole || i < count - whole ? depth + 1 : depth});
  }
  std::ranges::sort(rows, {}, &Row::start);
  return rows;
}

std::vector<Row> quarter_large(std::span<const Row> wanted, const Census& census,
                               std::uint64_t most_cells) {
  std::vector<Row> rows;
  for (const Row& row : wanted) push_quartered(row, census, most_cells, rows);
  return rows;
}

std::vector<Row> unmerge_large(std::span<const Row> wanted, const Census& census,
                               std::uint64_t most_cells) {
  std::vector<Row> rows;
  for (const Row& row : wanted) push_unmerged(row, census, most_cells, rows);
  return rows;
}

void place(std::string_view key, std::span<Row> wanted, std::span<const Row> present,
           const Topology& topology, Placement placement) {
  if (wanted.size() == 1) return;
  Loads loads(wanted.size(), topology.nodes);
  const auto is_forbidden = [&](const Row& row) {
    const Row& old = present[owner_of(present, row.start())];
    return placement == Placement::replace_all && same_share(row, old) && row.tag == old.tag;
  };
  const auto fits = [&](const Row& row) {
    return !is_forbidden(row) && loads.take(topology.node_of(row_name(key, row)));
  };

  std::vector<Row*> homeless;
  for (Row& row : wanted) {
    const Row& old = present[owner_of(present, row.start())];
    row.tag = old.tag;
    if (!same_share(row, old) || !fits(row)) homeless.push_back(&row);
  }
  // A node that owns few slots may be reached by no tag; the row then stays where it is.
  constexpr std::uint32_t kTags = 100'000;
  for (Row* row : homeless) {
    Row trial = *row;
    trial.tag = topology.nodes == 1
                    ? 0
                    : static_cast<std::uint32_t>((hash_of(key) + 997 * row->index) % kTags);
    for (std::size_t tries = 0; tries < 64 * topology.nodes; ++tries, ++trial.tag) {
      if (!fits(trial)) continue;
      *row = trial;
      break;
    }
    if (is_forbidden(*row)) ++row->tag;
  }
}

Move next_move(const Census& census, std::span<const Row> wanted, std::uint64_t enough_cells) {
  Move move;
  std::uint64_t cells = 0;
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < census.rows.size() && cells < enough_cells) {
    if (same_share(census.rows[i], wanted[j]) && census.rows[i].tag == wanted[j].tag) {
      ++i;
      ++j;
      continue;
    }
    const Position end = std::max(census.rows[i].stop(), wanted[j].stop());
    for (; i < census.rows.size() && census.rows[i].start() < end; ++i) {
      move.sources.push_back(census.rows[i]);
      cells += census.cells[i];
    }
    for (; j < wanted.size() && wanted[j].start() < end; ++j) move.targets.push_back(wanted[j]);
  }
  return move;
}

}  // namespace splitkey::detail
