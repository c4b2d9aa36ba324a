#include "keys/target_filler.hpp"

#include <numeric>
#include <utility>

#include "routing/names.hpp"
#include "splitkey/keys/detail/cell_bytes.hpp"

namespace splitkey::detail {

TargetFiller::TargetFiller(const Session& session, std::string_view key, const Directory& directory)
    : session_(session),
      key_(key),
      directory_(directory),
      pages_(directory.move.targets.size()),
      cell_counts_(pages_.size()) {}

void TargetFiller::add(Cell&& cell) {
  const std::uint64_t hash = has_members(directory_.layout)
                                 ? hash_of(cell.field)
                                 : static_cast<std::uint64_t>(from_decimal(cell.field));
  std::vector<Cell>& page = pages_[owner_of(directory_.move.targets, position_of(hash))];
  if (buffered_bytes_ >= 4 * kMaxPageBytes || page.size() == session_.tuning.cells_a_page) flush();
  buffered_bytes_ += sizeof cell + cell.field.size() + cell.value.size();
  page.push_back(std::move(cell));
}

std::uint64_t TargetFiller::flush() {
  std::vector<Request> requests;
  std::vector<std::size_t> indexes;
  for (std::size_t i = 0; i < pages_.size(); ++i) {
    // A target's first page resets it, so that one is sent even if it is empty.
    if (pages_[i].empty() && has_reset_targets_) continue;
    const Row& target = directory_.move.targets[i];
    requests.push_back({row_name(key_, target),
                        step::Fill{target.generation, std::exchange(pages_[i], {})},
                        directory_.layout == CellLayout::ordered});
    indexes.push_back(i);
  }
  const std::vector<Reply> replies = session_.ask(requests);
  for (std::size_t i = 0; i < replies.size(); ++i)
    cell_counts_[indexes[i]] = replies[i].header.cells;
  has_reset_targets_ = true;
  buffered_bytes_ = 0;
  return std::accumulate(cell_counts_.begin(), cell_counts_.end(), std::uint64_t{0});
}

}  // namespace splitkey::detail
