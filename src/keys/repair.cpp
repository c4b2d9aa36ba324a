#include "keys/repair.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "keys/board.hpp"
#include "keys/gather.hpp"
#include "keys/move.hpp"
#include "keys/reshape.hpp"
#include "keys/stock.hpp"

namespace splitkey::detail {

void for_each_row(const Session& session, std::string_view prefix,
                  const std::function<void(NamedRow&, Header&)>& visit) {
  constexpr std::size_t kRowsAtOnce = 1'024;
  std::vector<std::string> names = session.store->scan(prefix);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  for (auto next = names.begin(); next != names.end();) {
    std::vector<NamedRow> rows;
    std::vector<Request> requests;
    for (; next != names.end() && rows.size() < kRowsAtOnce; ++next) {
      std::optional<NamedRow> row = parse_row_name(*next);
      if (!row) continue;
      rows.push_back(std::move(*row));
      requests.push_back({std::move(*next), step::ReadFields{}});
    }
    std::vector<Reply> replies = session.ask(requests);
    for (std::size_t i = 0; i < rows.size(); ++i) visit(rows[i], replies[i].header);
  }
}

RepairReport repair(Session& session) {
  RepairReport report;
  const std::vector<std::string> listed = noted_split(session);
  std::set<std::string> unconfirmed(listed.begin(), listed.end());
  const std::vector<HotKey> hot = noted_hot(session);
  std::exception_ptr damage;  // one lost key does not hold up the others
  for_each_row(session, root_name_prefix({}), [&](const NamedRow& root, Header& header) {
    const DirectoryPtr directory = parse_directory(std::move(header.directory));
    const bool is_restocked =
        directory->pooled &&
        is_plentiful(read_stock(session, root.key, *directory), directory->asked);
    if (directory->move.empty() && directory->rows.size() <= 1 && directory->goal == 1 &&
        !is_restocked) {
      return;
    }
    Reshaper reshaper(session, root.key);
    // The notes are read again only for a key that seems left, since it may just have got hot.
    const auto has_key = [&](const std::vector<HotKey>& notes) {
      return std::ranges::binary_search(notes, root.key, {}, &HotKey::name);
    };
    const bool left =
        directory->goal > directory->asked && !has_key(hot) && !has_key(noted_hot(session));
    try {
      const DirectoryPtr after = reshaper.steer([&](Directory& next) {
        if (left) next.goal = std::min(next.goal, next.asked);
        if (is_restocked) end_consolidation(next, next.asked);
      });
      if (after->rows.size() > 1 && unconfirmed.erase(root.key) == 0)
        note_split(session, root.key, true);
    } catch (const LostRow&) {
      damage = std::current_exception();
    }
    if (!directory->move.empty()) ++report.moves_finished;
    if (reshaper.moves_begun() > 0) ++(left ? report.keys_shrunk : report.keys_spread);
  });
  for (const std::string& key : unconfirmed)
    note_split(session, key, session.read_directory(key)->rows.size() > 1);
  sweep_expired_notes(session);
  for_each_row(session, {}, [&](NamedRow& named, const Header& header) {
    if (header.state != RowState::sealed) return;
    named.row.generation = header.generation;
    // A sealed row was listed. If a later directory does not list it, its move is over.
    if (session.confirm_directory(named.key)->lists(named.row)) return;
    drop_rows(session, named.key, {&named.row, 1}, true);
    ++report.sub_keys_swept;
  });
  if (damage) std::rethrow_exception(damage);
  return report;
}

}  // namespace splitkey::detail
