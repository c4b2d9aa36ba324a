#include "keys/gather.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "routing/names.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail {
namespace {

// Whether a row with this header still has the cells of its listed generation.
bool holds_cells(const Header& header, const Row& row) {
  return header.is(RowState::open, row.generation) || header.is(RowState::sealed, row.generation);
}

void sort_cells(Reply& reply) {
  std::vector<Cell>& cells = reply.cells;
  if (!std::ranges::is_sorted(cells, {}, &Cell::field)) std::ranges::sort(cells, {}, &Cell::field);
  cells.erase(std::ranges::unique(cells, {}, &Cell::field).begin(), cells.end());
}

Request first_page(const Session& session, bool has_members) {
  if (!has_members) return {{}, step::ReadAll{}};
  return {{}, step::ReadPage{{}, session.tuning.cells_a_page}};
}

/// One pass over some rows.
class Reader {
 public:
  Reader(const Session& session, std::string_view key, std::span<const Row> rows, bool best_effort)
      : session_(session), key_(key), rows_(rows), best_effort_(best_effort) {}

  template <class Step>
  [[nodiscard]] std::vector<Reply> each(const Step& step) const {
    std::vector<Request> requests;
    requests.reserve(rows_.size());
    for (const Row& row : rows_) requests.push_back({row_name(key_, row), step});
    return run(requests);
  }

  [[nodiscard]] std::vector<Reply> everything(bool has_members) const {
    std::vector<Reply> replies = each(first_page(session_, has_members).step);
    if (has_members) read_on(replies);
    return replies;
  }

  [[nodiscard]] std::vector<Reply> read_newest(const query::Newest& newest) const {
    std::vector<Reply> replies = each(step::ReadNewest{newest.before, newest.limit});
    read_remaining_pages(replies, [&](const Reply& reply) {
      return step::ReadNewest{reply.cursor, newest.limit - reply.cells.size()};
    });
    return replies;
  }

  /// Adds to each row's first page those that follow it, and sorts its cells.
  void read_on(std::span<Reply> replies) const {
    read_remaining_pages(replies, [&](const Reply& reply) {
      return step::ReadPage{reply.cursor, session_.tuning.cells_a_page};
    });
    std::ranges::for_each(replies, sort_cells);
  }

 private:
  template <class MakeStep>
  void read_remaining_pages(std::span<Reply> replies, MakeStep make_next_step) const {
    for (;;) {
      std::vector<Request> requests;
      std::vector<Reply*> unfinished;
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        if (replies[i].cursor.empty() || !holds_cells(replies[i].header, rows_[i])) continue;
        requests.push_back({row_name(key_, rows_[i]), make_next_step(replies[i])});
        unfinished.push_back(&replies[i]);
      }
      if (requests.empty()) break;
      std::vector<Reply> pages = run(requests);
      for (std::size_t i = 0; i < pages.size(); ++i) {
        std::ranges::move(pages[i].cells, std::back_inserter(unfinished[i]->cells));
        pages[i].cells = std::move(unfinished[i]->cells);
        *unfinished[i] = std::move(pages[i]);
      }
    }
  }

  [[nodiscard]] std::vector<Reply> run(std::span<const Request> requests) const {
    return best_effort_ ? session_.store->run(requests, session_.tuning.timeout)
                        : session_.ask(requests);
  }

  const Session& session_;
  std::string_view key_;
  std::span<const Row> rows_;
  bool best_effort_;
};

std::span<const Row> rows_for(const Query& query, std::span<const Row> rows) {
  if (const auto* one = std::get_if<query::OneMember>(&query)) {
    return rows.subspan(owner_of(rows, position_of(hash_of(one->field))), 1);
  }
  if (const auto* page = std::get_if<query::Page>(&query)) {
    if (page->limit == 0) throw InvalidArgument("a page needs room for at least 1 member");
    return rows.subspan(owner_of(rows, page->cursor.position), 1);
  }
  return rows;
}

std::vector<Reply> ask_rows(const Reader& reader, const Query& query, const Row& first,
                            CellLayout layout) {
  if (const auto* one = std::get_if<query::OneMember>(&query)) {
    return reader.each(step::ReadFields{{one->field}});
  }
  if (const auto* newest = std::get_if<query::Newest>(&query)) {
    return reader.read_newest(*newest);
  }
  if (const auto* page = std::get_if<query::Page>(&query)) {
    // A store's cursor means nothing to another row, which is read from its start.
    const bool same_row = page->cursor.generation == first.generation;
    return reader.each(step::ReadPage{same_row ? page->cursor.within : "", page->limit});
  }
  if (std::holds_alternative<query::Counts>(query)) return reader.each(step::ReadFields{});
  return reader.everything(has_members(layout));
}

std::optional<MemberCursor> turn_page(const MemberCursor& from, const Row& row, Reply& reply) {
  // After a shrink, the row also has the members of earlier pages.
  std::erase_if(reply.cells,
                [&](const Cell& cell) { return position_of(hash_of(cell.field)) < from.position; });
  if (!reply.cursor.empty()) return MemberCursor{from.position, row.generation, reply.cursor};
  if (row.stop() == kEndPosition) return std::nullopt;
  return MemberCursor{row.stop(), 0, {}};
}

Gathered collect(std::string_view key, const Query& query, std::uint64_t life,
                 std::span<const Row> rows, std::span<Reply> replies) {
  Gathered gathered;
  if (const auto* page = std::get_if<query::Page>(&query)) {
    gathered.next = turn_page(page->cursor, rows.front(), replies.front());
  }
  gathered.rows.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Header& header = replies[i].header;
    if (!replies[i].answered()) {
      gathered.missing.push_back(row_name(key, rows[i]));
      continue;
    }
    gathered.rows.push_back({row_name(key, rows[i]), rows[i].index, life, header.version,
                             header.writes, header.cells, std::move(replies[i].cells)});
  }
  std::ranges::sort(gathered.rows, {}, &RowContent::index);
  return gathered;
}

// Makes a result of the replies of a directory's rows. If it cannot, it leaves a later directory.
//
// An open row at its listed generation is the truth. Any other needs a later directory, which the
// root gives along with its cells.
std::optional<Gathered> accept(const Session& session, KeyState& key, const Query& query,
                               bool best_effort, DirectoryPtr& directory,
                               std::span<Reply> replies) {
  const std::span<const Row> rows = rows_for(query, directory->rows);
  const auto is_open = [&](std::size_t i) {
    return !replies[i].answered() || replies[i].header.is(RowState::open, rows[i].generation);
  };
  DirectoryPtr later = directory;
  if (rows.front().is_root() && replies.front().answered()) {
    std::string& text = replies.front().header.directory;
    if (text != directory->text) later = parse_directory(std::move(text));
  } else if (!std::ranges::all_of(std::views::iota(std::size_t{0}, rows.size()), is_open)) {
    later = session.read_directory(key.name);
  }
  later->check(key.name, key.shape);
  if (later->rows.empty()) {
    key.saw(parse_directory({}));
    return Gathered{{{.name = row_name(key.name, {}), .cells = {}}}, {}, {}};
  }
  if (later != directory) key.saw(later);

  bool valid = true;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_open(i)) continue;
    if (!later->lists(rows[i])) {
      valid = false;
    } else if (!replies[i].header.is(RowState::sealed, rows[i].generation)) {
      if (!best_effort) throw LostRow(key.name, rows[i]);
      replies[i].status = Status::failed;
    }
  }
  if (valid) return collect(key.name, query, later->life, rows, replies);
  directory = later;
  return std::nullopt;
}

// Asks once for some of the keys that have no result, and returns how many keys it has passed.
std::size_t gather_round(const Session& session, std::span<KeyState* const> keys,
                         const Query& query, std::span<std::optional<Gathered>> results) {
  constexpr std::size_t kRowsARound = 2'048;
  std::vector<std::pair<std::size_t, DirectoryPtr>> asked;
  std::vector<Request> requests;
  std::size_t passed = 0;
  for (; passed < keys.size() && requests.size() < kRowsARound; ++passed) {
    if (results[passed]) continue;
    KeyState& key = *keys[passed];
    Request request = first_page(session, has_members(key.shape.layout));
    if (std::holds_alternative<query::Counts>(query)) request.step = step::ReadFields{};
    for (const Row& row : asked.emplace_back(passed, key.reader_directory()).second->rows)
      requests.push_back({row_name(key.name, row), request.step});
  }
  if (requests.empty()) return passed;
  std::vector<Reply> replies = session.ask(requests);
  std::span<Reply> rest = replies;
  for (auto& [i, directory] : asked) {
    const std::span<Reply> own = rest.first(directory->rows.size());
    rest = rest.subspan(own.size());
    Reader(session, keys[i]->name, directory->rows, false).read_on(own);
    results[i] = accept(session, *keys[i], query, false, directory, own);
  }
  return passed;
}

}  // namespace

LostRow::LostRow(std::string_view key, const Row& row, std::string_view details)
    : StoreError(fmt::format(
          "the store has lost sub-key {} of the key {}{}; restore it, or delete the key",
          quote(row_name(key, row)), quote(key), details)) {}

Gathered gather(const Session& session, KeyState& key, const Query& query, bool best_effort) {
  ++session.counters.gathers;
  const Backoff backoff = session.create_backoff();
  DirectoryPtr directory = key.reader_directory();
  do {
    const std::span<const Row> rows = rows_for(query, directory->rows);
    std::vector<Reply> replies = ask_rows(Reader(session, key.name, rows, best_effort), query,
                                          rows.front(), key.shape.layout);
    if (auto gathered = accept(session, key, query, best_effort, directory, replies))
      return *std::move(gathered);
  } while (!backoff.expired());
  throw StoreError("the key " + quote(key.name) + " was resized so often that a read timed out");
}

std::vector<Gathered> gather_all(const Session& session, std::span<KeyState* const> keys,
                                 const Query& query) {
  std::vector<std::optional<Gathered>> results(keys.size());
  // A split key that is new to this client gives its directory in the first round.
  for (int round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < keys.size();)
      i += gather_round(session, keys.subspan(i), query, std::span(results).subspan(i));
  }
  std::vector<Gathered> all;
  all.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (results[i]) ++session.counters.gathers;
    all.push_back(results[i] ? *std::move(results[i]) : gather(session, *keys[i], query, false));
  }
  return all;
}

}  // namespace splitkey::detail
