#include "keys/move.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "keys/gather.hpp"
#include "keys/target_filler.hpp"
#include "routing/names.hpp"
#include "splitkey/keys/detail/cell_bytes.hpp"

namespace splitkey::detail {
namespace {

using Lanes = std::map<std::string, std::int64_t>;

// Shares all the stock among the targets' own lanes. The other lanes stay, at zero, so that a
// later snapshot overrides an earlier one lane by lane.
std::vector<Cell> deal_stock(Lanes shares, std::span<const Row> targets) {
  std::int64_t total = 0;
  for (auto& [field, share] : shares) total += std::exchange(share, 0);
  const auto count = std::ssize(targets);
  for (const Row& row : targets) {
    shares[std::to_string(row.index)] = total / count + (row.index < total % count ? 1 : 0);
  }
  std::vector<Cell> dealt;
  dealt.reserve(shares.size());
  for (const auto& [field, share] : shares) dealt.push_back({field, std::to_string(share)});
  return dealt;
}

class Mover {
 public:
  Mover(const Session& session, std::string_view key, const StoredDirectory& directory)
      : session_(session), key_(key), directory_(directory), move_(directory.move) {}

  DirectoryPtr finish() {
    const std::vector<Reply> sealed =
        each(move_.sources, [](const Row& row, std::size_t) { return step::Seal{row.generation}; });
    if (!move_.targets.empty() && !copy(sealed)) return session_.confirm_directory(key_);

    Directory next = directory_;
    std::erase_if(next.rows, [&](const Row& row) {
      return !move_.sources.empty() && move_.sources[owner_of(move_.sources, row.start())] == row;
    });
    next.rows.insert(next.rows.end(), move_.targets.begin(), move_.targets.end());
    std::ranges::sort(next.rows, {}, &Row::start);
    next.move = {};
    DirectoryPtr later = replace_directory(session_, key_, directory_, next);

    drop_rows(session_, key_, move_.sources, directory_.layout == CellLayout::ordered);
    ++session_.counters.moves;
    return later;
  }

 private:
  template <class MakeStep>
  std::vector<Reply> each(std::span<const Row> rows, MakeStep make_step) {
    std::vector<Request> requests;
    requests.reserve(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      requests.push_back({row_name(key_, rows[i]), make_step(rows[i], i)});
    return session_.ask(requests);
  }

  [[nodiscard]] bool is_superseded() const {
    return session_.confirm_directory(key_)->text != directory_.text;
  }

  // False if the move has been finished by another client.
  [[nodiscard]] bool lost_or_late(const Row& row) const {
    if (!is_superseded()) throw LostRow(key_, row);
    return false;
  }

  // Fills and opens the targets. Returns false if another client has finished the move.
  bool copy(std::span<const Reply> sealed) {
    std::uint64_t version = 0;
    std::uint64_t cell_count = 0;
    for (std::size_t i = 0; i < sealed.size(); ++i) {
      const Row& row = move_.sources[i];
      if (!sealed[i].header.is(RowState::sealed, row.generation)) return lost_or_late(row);
      version = std::max(version, sealed[i].header.version);
      cell_count += sealed[i].header.cells;
    }

    // The targets hold only cells of the sources, so equal counts prove that none is missing.
    constexpr int kMaxCopyAttempts = 3;
    TargetFiller filler(session_, key_, directory_);
    for (int attempt = 1;; ++attempt) {
      const std::uint64_t copied_count = directory_.layout == CellLayout::stock
                                             ? copy_stock(filler, cell_count)
                                             : copy_cells(filler);
      if (copied_count == cell_count) break;
      if (is_superseded()) return false;
      if (attempt < kMaxCopyAttempts) continue;
      throw LostRow(key_, move_.sources.empty() ? move_.targets.front() : move_.sources.front(),
                    fmt::format(": a move found {} of its {} cells", copied_count, cell_count));
    }

    const std::vector<Reply> opened = each(move_.targets, [&](const Row& row, std::size_t i) {
      return step::Open{row.generation, filler.get_cell_counts()[i], version + 1};
    });
    for (std::size_t i = 0; i < opened.size(); ++i) {
      const Row& row = move_.targets[i];
      if (!opened[i].header.is(RowState::open, row.generation)) return lost_or_late(row);
    }
    return true;
  }

  // Returns the number of cells that the targets hold.
  std::uint64_t copy_cells(TargetFiller& filler) const {
    read_sources([&](Cell&& cell) { filler.add(std::move(cell)); });
    return filler.flush();
  }

  // Returns the number of the sources' lanes that are accounted for in the targets.
  std::uint64_t copy_stock(TargetFiller& filler, std::uint64_t lane_count) const {
    Lanes lanes;
    read_sources([&](Cell&& cell) { lanes[std::move(cell.field)] = from_decimal(cell.value); });
    if (lanes.size() != lane_count) return lanes.size();
    std::vector<Cell> dealt = deal_stock(std::move(lanes), move_.targets);
    for (Cell& cell : dealt) filler.add(std::move(cell));
    return lane_count + filler.flush() - dealt.size();
  }

  // Visits each cell at least once. It holds one page of each of a few sources at a time.
  void read_sources(const std::function<void(Cell&&)>& visit) const {
    const std::size_t max_source_count = directory_.holds_numbers() ? move_.sources.size() : 8;
    const std::size_t limit = session_.tuning.cells_a_page;
    std::vector<Request> requests;
    for (auto source = move_.sources.begin(); source != move_.sources.end() || !requests.empty();) {
      for (; source != move_.sources.end() && requests.size() < max_source_count; ++source)
        requests.push_back({row_name(key_, *source), step::ReadPage{{}, limit}});
      std::vector<Reply> pages = session_.ask(requests);
      std::vector<Request> next_requests;
      for (std::size_t i = 0; i < pages.size(); ++i) {
        // The source has been dropped, or holds a later generation's cells.
        const Header& header = pages[i].header;
        if (header.state != RowState::sealed || header.generation >= directory_.epoch) return;
        for (Cell& cell : pages[i].cells) visit(std::move(cell));
        if (!pages[i].cursor.empty())
          next_requests.push_back({requests[i].row, step::ReadPage{pages[i].cursor, limit}});
      }
      requests = std::move(next_requests);
    }
  }

  const Session& session_;
  std::string_view key_;
  const StoredDirectory& directory_;
  const Move& move_;
};

}  // namespace

void drop_rows(const Session& session, std::string_view key, std::span<const Row> rows,
               bool may_be_ordered) {
  std::vector<Request> requests;
  for (const Row& row : rows) {
    requests.push_back({row_name(key, row), step::Drop{row.generation, session.tuning.cells_a_page},
                        may_be_ordered});
  }
  while (!requests.empty()) {
    std::vector<Reply> replies = session.ask(requests);
    std::vector<Request> unfinished;
    for (std::size_t i = 0; i < replies.size(); ++i) {
      auto& drop = std::get<step::Drop>(requests[i].step);
      if (!replies[i].header.is(RowState::sealed, drop.generation)) continue;
      drop.cursor = std::move(replies[i].cursor);
      unfinished.push_back(std::move(requests[i]));
    }
    requests = std::move(unfinished);
  }
}

DirectoryPtr replace_directory(const Session& session, std::string_view key,
                               const StoredDirectory& from, const Directory& to) {
  const Request request{row_name(key, {}), step::Direct{from.text, to.to_text()}};
  return parse_directory(session.ask(request).header.directory);
}

DirectoryPtr finish_move(const Session& session, std::string_view key,
                         const StoredDirectory& directory) {
  return Mover(session, key, directory).finish();
}

}  // namespace splitkey::detail
