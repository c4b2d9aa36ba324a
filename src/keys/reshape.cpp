#include "keys/reshape.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "keys/board.hpp"
#include "keys/gather.hpp"
#include "keys/move.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail {

DirectoryPtr Reshaper::settle(DirectoryPtr directory) {
  while (!directory->move.empty()) directory = finish_move(session_, key_, *directory);
  return directory;
}

void Reshaper::begin(Directory& directory, Move move) {
  ++moves_begun_;
  ++directory.epoch;
  for (Row& target : move.targets) target.generation = directory.epoch;
  directory.move = std::move(move);
}

DirectoryPtr Reshaper::create(const Shape& shape) {
  DirectoryPtr directory = settle(session_.confirm_directory(key_));
  while (!directory->exists()) {
    Directory next = *directory;
    next.begin_life(shape, session_.next_life());
    if (next.rows.empty()) begin(next, {{}, {Row{}}});
    directory = settle(replace_directory(session_, key_, *directory, next));
  }
  directory->check(key_, shape);
  return directory;
}

Move Reshaper::plan(const Directory& directory, bool must_move_stock) const {
  if (directory.whole) return {};
  std::vector<Row> wanted = linear_rows(directory.goal);
  std::vector<std::uint64_t> cells(directory.rows.size());
  const Census census{directory.rows, cells};
  if (has_members(directory.layout)) {
    std::ranges::transform(session_.read_headers(key_, directory.rows), cells.begin(),
                           &Header::cells);
    wanted = quarter_large(wanted, census, session_.tuning.most_members);
  } else if (const auto most = session_.traits.most_large_cells;
             most && !directory.holds_numbers() && directory.rows.size() > 1) {
    // Lanes are never combined, and a row may yet gain its own before it is sealed.
    std::ranges::transform(session_.read_headers(key_, directory.rows), cells.begin(),
                           [](const Header& header) { return header.cells + 1; });
    wanted = unmerge_large(wanted, census, *most);
  }
  Store& store = *session_.store;
  const Topology topology{wanted.size() > 1 ? store.count_nodes() : 1,
                          [&](std::string_view row) { return store.node_of(row); }};
  place(key_, wanted, directory.rows, topology);
  Move move = next_move(census, wanted, session_.tuning.cells_a_move);
  if (directory.layout != CellLayout::stock || (move.empty() && !must_move_stock)) return move;
  // A move deals the key's whole stock, so it replaces every row. That can rule out the only
  // balanced placement, so it is not repeated for the sake of balance.
  if (moves_begun_ > 0 && wanted.size() == directory.rows.size()) return {};
  place(key_, wanted, directory.rows, topology, Placement::replace_all);
  return {directory.rows, std::move(wanted)};
}

void Reshaper::redistribute_stock(std::uint64_t epoch) {
  const DirectoryPtr directory = session_.confirm_directory(key_);
  if (directory->epoch != epoch || !directory->move.empty() || directory->rows.size() <= 1) return;
  Directory next = *directory;
  begin(next, plan(next, true));
  settle(replace_directory(session_, key_, *directory, next));
}

DirectoryPtr Reshaper::steer(const std::function<void(Directory&)>& aim) {
  DirectoryPtr directory = settle(session_.confirm_directory(key_));
  const std::uint64_t life = directory->life;
  const std::size_t moves_before = moves_begun_;
  bool aimed = !aim;
  while (directory->exists() && directory->life == life) {
    Directory next = *directory;
    if (!aimed) aim(next);
    if (Move move = plan(next); !move.empty()) begin(next, std::move(move));
    if (next.to_text() == directory->text) break;
    if (next.rows.size() == 1 && next.move.targets.size() > 1) note_split(session_, key_, true);
    const DirectoryPtr stored = replace_directory(session_, key_, *directory, next);
    aimed = aimed || (stored->goal == next.goal && stored->asked == next.asked &&
                      stored->pooled == next.pooled);
    directory = settle(stored);
  }
  if (moves_begun_ > moves_before) {
    if (directory->rows.size() <= 1) note_split(session_, key_, false);
    session_.tell({Event::Kind::resized, std::string(key_), directory->rows.size()});
  }
  return directory;
}

DirectoryPtr Reshaper::resize(std::size_t sub_keys, const Shape* shape) {
  if (sub_keys < 1 || sub_keys > kMostSubKeys) {
    throw InvalidArgument("a key has from 1 to 1,024 sub-keys, not " + std::to_string(sub_keys));
  }
  if (shape != nullptr) create(*shape);
  return steer([&](Directory& next) {
    if (shape != nullptr) next.check(key_, *shape);
    if (next.whole) throw Refused("cannot split the key " + quote(key_) + ": " + next.why_whole());
    next.asked = next.goal = sub_keys;
    next.pooled = false;
  });
}

bool Reshaper::remove() {
  DirectoryPtr directory = session_.confirm_directory(key_);
  try {
    directory = settle(directory);
  } catch (const LostRow&) {  // NOLINT(bugprone-empty-catch)
    // That move can never finish, so the deletion takes its place.
  }
  const bool existed = directory->exists();
  const bool was_split = directory->rows.size() > 1;
  // A retry must not delete a later life of the key.
  for (const std::uint64_t life = directory->life;
       directory->exists() && directory->life == life;) {
    Directory next = *directory;
    begin(next, {next.rows, {}});
    directory = settle(replace_directory(session_, key_, *directory, next));
  }
  if (was_split) note_split(session_, key_, false);
  return existed;
}

}  // namespace splitkey::detail
