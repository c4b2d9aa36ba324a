#include "stores/embedded/table_row.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "stores/embedded/row_record.hpp"

namespace splitkey::detail {
namespace {

constexpr char kRecords = 'h';
constexpr char kCells = 'c';
constexpr char kOrder = 'o';  // the fields of an ordered row, less its tombstones
constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

class TableRow {
 public:
  TableRow(const Request& request, Layer& layer) : request_(request), layer_(layer) {
    if (const auto bytes = layer.get(kRecords + request.row))
      record_ = RowRecord::from_bytes(*bytes);
  }

  Reply run() && {
    std::visit(*this, request_.step);
    reply_.header = std::move(record_.header);
    return std::move(reply_);
  }

  void plant(const WholeRow& row) {
    record_ = row.record;
    for (const Cell& cell : row.cells) layer_.put(key(kCells, cell.field), cell.value);
    save();
  }

  WholeRow whole() && {
    (*this)(step::ReadAll{});
    return {std::move(record_), std::move(reply_.cells)};
  }

  void operator()(const step::ReadFields& read) {
    for (const std::string& field : read.fields) fetch(field);
  }

  void operator()(const step::ReadAll& /*read*/) {
    // An unsplit key has only lane 0, and a look-up costs far less than a scan.
    if (header().cells == 1) fetch("0");
    if (reply_.cells.empty()) read_page({}, header().cells, kUnlimited);
  }

  void operator()(const step::ReadPage& read) { read_page(read.cursor, read.limit, kMaxPageBytes); }

  void operator()(const step::ReadNewest& read) {
    View::Range range = View::Range::with_prefix(key(kOrder, {}));
    range.descending = true;
    if (!read.before.empty()) range.high = range.low + read.before;
    std::size_t bytes = 0;
    layer_.scan(range, [&](std::string_view key, std::string_view /*value*/) {
      if (bytes >= kMaxPageBytes) {
        reply_.cursor = reply_.cells.back().field;
        return false;
      }
      const std::string_view field = key.substr(range.low.size());
      bytes += field.size() + fetch(field);
      return reply_.cells.size() < read.limit;
    });
  }

  void operator()(const step::Write& write) {
    std::vector<Mark>& marks = record_.marks;
    const auto mark = std::ranges::find(marks, write.writer, &Mark::writer);
    if (mark != marks.end() && mark->sequence == write.sequence) {
      reply_.sums = mark->sums;
    } else if (write.sequence <= (mark != marks.end() ? mark->sequence : header().forgotten)) {
      reply_.status = Status::forgotten;
    } else if (!header().is(RowState::open, write.generation) ||
               !(header().directory.empty() || header().directory.starts_with(write.claim))) {
      reply_.status = Status::refused;
    } else if (write.version && *write.version != header().version) {
      reply_.status = Status::conflict;
    } else {
      for (const CellOp& op : write.ops) apply(op);
      header().version += write.ops.size();
      header().writes += write.writes;
      if (header().directory.empty()) header().directory = write.directory;
      if (mark != marks.end()) marks.erase(mark);
      prune_marks(write);
      marks.push_back({write.writer, write.sequence, reply_.sums});
      save();
    }
  }

  void operator()(const step::Direct& direct) {
    if (header().directory != direct.expected) {
      reply_.status = Status::conflict;
    } else if (direct.directory != direct.expected) {
      header().directory = direct.directory;
      save();
    }
  }

  void operator()(const step::Seal& seal) {
    if (!header().is(RowState::open, seal.generation)) return;
    header().state = RowState::sealed;
    save();
  }

  void operator()(const step::Fill& fill) {
    if (header().generation < fill.generation) {
      remove_page({}, header().cells, kUnlimited);
      header().generation = fill.generation;
      header().state = RowState::filling;
      header().writes = 0;
    }
    if (!header().is(RowState::filling, fill.generation)) return;
    for (const Cell& cell : fill.cells) apply({CellOp::Kind::put, cell.field, cell.value});
    save();
  }

  void operator()(const step::Open& open) {
    if (!header().is(RowState::filling, open.generation) || header().cells != open.cells) return;
    header().state = RowState::open;
    header().version = open.version;
    save();
  }

  void operator()(const step::Drop& drop) {
    if (!header().is(RowState::sealed, drop.generation)) return;
    remove_page(drop.cursor, drop.limit, kMaxPageBytes);
    if (header().cells == 0) header().state = RowState::dropped;
    save();
  }

 private:
  Header& header() { return record_.header; }
  void save() { layer_.put(kRecords + request_.row, record_.to_bytes()); }

  // The generation is in the key so that a scan does not wade through an earlier one's deletions.
  [[nodiscard]] std::string key(char space, std::string_view field) const {
    std::string key;
    key.reserve(request_.row.size() + field.size() + 8);
    key += space;
    append_varint(key, request_.row.size());
    key += request_.row;
    append_varint(key, record_.header.generation);
    key += field;
    return key;
  }

  // Adds a cell to the reply if it exists, and returns the size of its value.
  std::size_t fetch(std::string_view field) {
    auto value = layer_.get(key(kCells, field));
    if (!value) return 0;
    return reply_.cells.emplace_back(Cell{std::string(field), std::move(*value)}).value.size();
  }

  // A cursor is one byte, so that it is not empty, and then the field to begin with.
  [[nodiscard]] View::Range get_range(char space, std::string_view cursor) const {
    View::Range range = View::Range::with_prefix(key(space, {}));
    if (!cursor.empty()) range.low += cursor.substr(1);
    return range;
  }

  void read_page(std::string_view cursor, std::size_t max_count, std::size_t max_bytes) {
    if (header().cells == 0) return;
    const std::size_t prefix_size = key(kCells, {}).size();
    std::size_t bytes = 0;
    layer_.scan(get_range(kCells, cursor), [&](std::string_view key, std::string_view value) {
      if (reply_.cells.size() == max_count || bytes >= max_bytes) {
        reply_.cursor = key.substr(prefix_size - 1);
        return false;
      }
      reply_.cells.push_back({std::string(key.substr(prefix_size)), std::string(value)});
      bytes += key.size() - prefix_size + value.size();
      return reply_.cells.size() < header().cells;
    });
  }

  void remove_page(std::string_view cursor, std::size_t max_count, std::size_t max_bytes) {
    if (header().cells == 0) return;
    read_page(cursor, max_count, max_bytes);
    const bool is_whole_row = cursor.empty() && reply_.cursor.empty();
    header().cells = is_whole_row ? 0 : header().cells - reply_.cells.size();
    for (const Cell& cell : std::exchange(reply_.cells, {})) layer_.erase(key(kCells, cell.field));

    View::Range order_range = get_range(kOrder, cursor);
    if (!reply_.cursor.empty()) order_range.high = get_range(kOrder, reply_.cursor).low;
    std::vector<std::string> order_keys;
    layer_.scan(order_range, [&](std::string_view key, auto) {
      order_keys.emplace_back(key);
      return true;
    });
    for (std::string& key : order_keys) layer_.erase(std::move(key));
  }

  void prune_marks(const step::Write& write) {
    std::vector<Mark>& marks = record_.marks;
    const auto pruned = std::span(marks).first(record_.marks_to_prune(write));
    for (const Mark& mark : pruned)
      header().forgotten = std::max(header().forgotten, mark.sequence);
    marks.erase(marks.begin(), marks.begin() + std::ssize(pruned));
  }

  static std::optional<std::int64_t> sum_of(std::string_view old, const CellOp& op) {
    std::int64_t sum = 0;
    std::from_chars(old.data(), old.data() + old.size(), sum);
    if (__builtin_add_overflow(sum, op.amount, &sum)) return std::nullopt;
    if (op.limit != CellOp::kNoLimit && (op.amount < 0 ? sum < 0 : sum > op.limit)) {
      return std::nullopt;
    }
    return sum;
  }

  std::optional<std::string> next_value(const std::optional<std::string>& old, const CellOp& op) {
    switch (op.kind) {
      case CellOp::Kind::put:
        return op.value;
      case CellOp::Kind::erase:
        return std::nullopt;
      case CellOp::Kind::keep_greater:
        return old ? std::max(*old, op.value) : op.value;
      case CellOp::Kind::keep_lesser:
        return old ? std::min(*old, op.value) : op.value;
      case CellOp::Kind::add:
        break;
    }
    const auto sum = reply_.sums.emplace_back(sum_of(old.value_or(""), op));
    return sum ? std::to_string(*sum) : old;
  }

  void apply(const CellOp& op) {
    std::string cell = key(kCells, op.field);
    const std::optional<std::string> old = header().cells > 0 ? layer_.get(cell) : std::nullopt;
    std::optional<std::string> value = next_value(old, op);
    if (value == old) return;
    if (request_.ordered && value && *value != kTombstone) {
      layer_.put(key(kOrder, op.field), {});
    } else if (request_.ordered) {
      layer_.erase(key(kOrder, op.field));
    }
    if (!old) ++header().cells;
    if (value) return layer_.put(std::move(cell), std::move(*value));
    --header().cells;
    layer_.erase(std::move(cell));
  }

  const Request& request_;
  Layer& layer_;
  RowRecord record_;
  Reply reply_;
};

}  // namespace

Reply run_step(const Request& request, Layer& layer) { return TableRow(request, layer).run(); }

bool run_step(const Request& request, WholeRow& row, Reply& reply) {
  Layer before(nullptr);
  TableRow(request, before).plant(row);
  Layer after(&before);
  reply = run_step(request, after);
  row = TableRow(request, after).whole();
  return !after.release().empty();
}

std::vector<std::string> row_names(const View& view, std::string_view prefix) {
  std::vector<std::string> names;
  view.scan(View::Range::with_prefix(kRecords + std::string(prefix)),
            [&](std::string_view key, auto) {
              names.emplace_back(key.substr(1));
              return true;
            });
  return names;
}

}  // namespace splitkey::detail
