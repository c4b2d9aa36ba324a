#include "keys/board.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "stores/words.hpp"

namespace splitkey::detail {
namespace {

constexpr const char* kHotRow = "!hot";
constexpr const char* kGathersRow = "!gathers";
constexpr std::chrono::seconds kNoteLasts{10};

// The list of split keys continues in the next row once a row is full, as on DynamoDB.
std::string get_split_row(std::size_t index) {
  return index == 0 ? "!split" : fmt::format("!split{}", index);
}

Reply try_request(const Session& session, const Request& request) {
  return std::move(session.store->run({&request, 1}, std::chrono::seconds{1}).front());
}

Status post(Session& session, const std::string& row, std::vector<CellOp> ops) {
  if (ops.empty()) return Status::done;
  Request request{row, step::Write{.writer = session.id, .ops = std::move(ops), .most_marks = 16}};
  Reply reply{Status::forgotten};
  for (int tries = 0; tries < 3 && reply.status == Status::forgotten; ++tries) {
    std::get<step::Write>(request.step).sequence = session.next_sequence(reply.header.forgotten);
    reply = try_request(session, request);
  }
  return reply.status;
}

std::map<std::string, std::string> notes_in(const Session& session, const std::string& row) {
  std::map<std::string, std::string> notes;
  std::string cursor;
  do {
    Reply page = session.ask({row, step::ReadPage{cursor, session.tuning.cells_a_page}});
    for (Cell& cell : page.cells) notes[std::move(cell.field)] = std::move(cell.value);
    cursor = std::move(page.cursor);
  } while (!cursor.empty());
  return notes;
}

std::string text_of(const Session& session, const HotKey& key) {
  const Micros expiry = session.environment->wall_clock() + kNoteLasts;
  return fmt::format("{} {:.0f} {:.0f} {} {}", expiry.count(), key.writes, key.gathers,
                     key.sub_keys, key.held);
}

// Empty unless the note lasts for `at_least` more.
std::optional<HotKey> unexpired(const Session& session, const std::string& key,
                                std::string_view note, Micros at_least = {}) {
  const auto next = [&] { return to_number(cut(note, ' ')).value_or(0); };
  if (std::cmp_less(next(), (session.environment->wall_clock() + at_least).count()))
    return std::nullopt;
  return HotKey{key, static_cast<double>(next()), static_cast<double>(next()), next(),
                std::string(note)};
}

}  // namespace

void note_split(Session& session, std::string_view key, bool is_split) {
  constexpr std::uint64_t kFullRowWeight = 390;  // in KB, of DynamoDB's 400
  const std::string field(key);
  for (std::size_t index = 0;; ++index) {
    const std::string row = get_split_row(index);
    if (is_split && post(session, row, {{CellOp::Kind::put, field}}) != Status::failed) return;
    const Reply reply = try_request(session, {row, step::ReadFields{{field}}});
    if (is_split ? reply.header.weight < kFullRowWeight : reply.header.version == 0) return;
    if (!is_split && !reply.cells.empty()) post(session, row, {{CellOp::Kind::erase, field}});
  }
}

std::vector<std::string> noted_split(const Session& session) {
  std::map<std::string, std::string> notes;
  for (std::size_t index = 0;
       session.ask({get_split_row(index), step::ReadFields{}}).header.version > 0; ++index) {
    notes.merge(notes_in(session, get_split_row(index)));
  }
  std::vector<std::string> keys;
  keys.reserve(notes.size());
  for (const auto& [key, nothing] : notes) keys.push_back(key);
  return keys;
}

void note_hot(Session& session, std::span<const HotKey> keys, Micros unless_within) {
  if (keys.empty()) return;
  std::map<std::string, std::string> notes = notes_in(session, kHotRow);
  std::vector<CellOp> ops;
  for (const HotKey& key : keys) {
    const auto fresh = unexpired(session, {}, notes[key.name], kNoteLasts - unless_within);
    if (fresh && fresh->sub_keys == key.sub_keys && fresh->held == key.held) continue;
    ops.push_back({CellOp::Kind::put, key.name, text_of(session, key)});
  }
  post(session, kHotRow, std::move(ops));
}

std::vector<HotKey> noted_hot(const Session& session) {
  std::vector<HotKey> keys;
  for (const auto& [key, note] : notes_in(session, kHotRow)) {
    if (auto hot = unexpired(session, key, note)) keys.push_back(std::move(*hot));
  }
  return keys;
}

void note_gathers(Session& session, const GatherRates& own) {
  std::vector<CellOp> ops;
  ops.reserve(own.size());
  for (const auto& [key, rate] : own) {
    ops.push_back({CellOp::Kind::put, fmt::format("{} {}", session.id, key),
                   text_of(session, {{}, 0, rate})});
  }
  post(session, kGathersRow, std::move(ops));
}

GatherRates noted_gathers(const Session& session) {
  GatherRates rates;
  for (const auto& [field, note] : notes_in(session, kGathersRow)) {
    std::string_view key = field;
    if (to_number(cut(key, ' ')) == session.id) continue;
    if (const auto reader = unexpired(session, {}, note))
      rates[std::string(key)] += reader->gathers;
  }
  return rates;
}

void sweep_expired_notes(Session& session) {
  for (const char* row : {kHotRow, kGathersRow}) {
    std::vector<CellOp> ops;
    for (const auto& [field, note] : notes_in(session, row)) {
      if (!unexpired(session, {}, note)) ops.push_back({CellOp::Kind::erase, field});
    }
    post(session, row, std::move(ops));
  }
}

std::vector<HotKey> hot_and_split(const Session& session) {
  std::vector<HotKey> keys = noted_hot(session);
  const std::size_t hot = keys.size();
  for (std::string& key : noted_split(session)) {
    if (std::ranges::binary_search(std::span(keys).first(hot), key, {}, &HotKey::name)) continue;
    const std::size_t sub_keys = session.read_directory(key)->rows.size();
    if (sub_keys > 1) keys.push_back({std::move(key), 0, 0, sub_keys});
  }
  std::ranges::sort(keys, {}, [](const HotKey& key) {
    return std::pair<double, std::string_view>(-key.writes, key.name);
  });
  return keys;
}

}  // namespace splitkey::detail
