#pragma once

// What a store must do: read one row atomically, and change one row atomically behind a guard. It
// knows nothing of types, directories or moves. tests/stores/store_suite.cpp checks all of it.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "splitkey/stores/cell.hpp"

namespace splitkey::detail {

enum class RowState : std::uint8_t { filling, open, sealed, dropped };

/// The default is the header of a row that does not exist.
struct Header {
  std::uint64_t generation = 1;
  RowState state = RowState::open;
  std::uint64_t version = 0;  ///< rises with each `Write`, by its number of operations
  std::uint64_t writes = 0;   ///< made by users in this generation
  std::uint64_t cells = 0;
  std::uint64_t forgotten = 0;  ///< the greatest sequence number among the pruned marks
  std::string directory;
  std::uint64_t weight = 1;  ///< how many plain writes one write to this row costs the store

  [[nodiscard]] bool is(RowState wanted, std::uint64_t at) const {
    return state == wanted && generation == at;
  }
};

/// A page ends once its cells have about this many bytes, whatever number of cells was asked for.
inline constexpr std::size_t kMaxPageBytes = 1 << 20;

namespace step {

/// The header, and those of these fields that exist.
struct ReadFields {
  std::vector<std::string> fields;
  /// The reply must survive a failover, as the reply to a write does. Without that, another
  /// primary could give its version to other contents.
  bool is_durable = false;
};

/// Every cell of a small row.
struct ReadAll {};

/// About `limit` cells in any order. Following the cursor from empty to empty gives every cell that
/// was there throughout, at least once. If the cursor is no longer valid, as after a failover, the
/// store starts again from the first page.
struct ReadPage {
  std::string cursor;
  std::size_t limit;
};

/// In an ordered row, the `limit` greatest fields that are below `before`, if that is not empty.
/// If `kMaxPageBytes` ends the page early, the reply's cursor is the `before` for the rest.
struct ReadNewest {
  std::string before;
  std::size_t limit;
};

/// Applies operations in order, once. The checks come in this order:
/// 1. The writer's mark has this sequence number: `done`, with the recorded results.
/// 2. Its mark is later, or it has none and the number is not above `forgotten`: `forgotten`.
/// 3. The row is not open at the generation, or its directory does not begin with `claim`:
///    `refused`.
/// 4. The version is not the expected one: `conflict`.
struct Write {
  std::uint64_t generation = 1;
  std::uint64_t writer = 0;
  std::uint64_t sequence = 0;
  std::vector<CellOp> ops = {};
  std::uint64_t writes = 0;
  std::optional<std::uint64_t> version = {};
  std::string claim = {};
  std::string directory = {};  ///< for a row that has none
  /// Marks are pruned, least recently used first, while they are older than this or too many.
  std::uint64_t forget_before = 0;
  std::size_t most_marks = 1024;
};

/// Replaces the directory if it is `expected`, and answers `conflict` if not.
struct Direct {
  std::string expected;
  std::string directory;
};

// The steps of a move. Each does nothing unless its condition holds, and answers `done`.

/// Seals a row that is open at the generation.
struct Seal {
  std::uint64_t generation;
};

/// Empties a row of an older generation and sets it filling at this one, keeping its marks and
/// directory. Then puts the cells, if the row is filling at the generation.
struct Fill {
  std::uint64_t generation;
  std::vector<Cell> cells;
};

/// Opens, at a version, a row that is filling at the generation and has this many cells.
struct Open {
  std::uint64_t generation;
  std::uint64_t cells;
  std::uint64_t version;
};

/// Removes a page of the cells of a row that is sealed at the generation, keeping its marks and
/// directory. The row stays sealed until no cell is left; repeat the step with the reply's cursor.
struct Drop {
  std::uint64_t generation;
  std::size_t limit = 4'096;
  std::string cursor = {};
};

}  // namespace step

struct Request {
  std::string row;
  std::variant<step::ReadFields, step::ReadAll, step::ReadPage, step::ReadNewest, step::Write,
               step::Direct, step::Seal, step::Fill, step::Open, step::Drop>
      step;
  bool ordered = false;  ///< whether the cells that this writes are to be found by `ReadNewest`

  [[nodiscard]] bool is_read() const { return step.index() < 4; }
  [[nodiscard]] bool needs_durability() const {
    const auto* read = std::get_if<step::ReadFields>(&step);
    return read != nullptr ? read->is_durable : !is_read();
  }
};

enum class Status : std::uint8_t {
  done,
  refused,
  conflict,
  forgotten,
  // The row did not answer; see `Reply::error`.
  lost,         ///< it may have applied; ask again
  unsent,       ///< it did not apply; ask again
  unreachable,  ///< the same; the connection was refused, or the host name is unknown
  throttled,    ///< it did not apply, since its row is written too often; ask again, more slowly
  over_quota,   ///< the same, for a limit that splitting would not relieve
  stranded,     ///< it may have applied, and asking again will not help
  failed,       ///< it did not apply, and asking again will not help
};

[[nodiscard]] inline bool worth_retrying(Status status) {
  return Status::lost <= status && status < Status::stranded;
}

/// A server that has never been reached is more likely misnamed than restarting.
[[nodiscard]] inline bool is_transient_while_connecting(Status status) {
  return worth_retrying(status) && status != Status::unreachable;
}

struct Reply {
  Status status = Status::done;
  Header header = {};  ///< after the step
  std::vector<Cell> cells = {};
  std::string cursor = {};
  std::vector<std::optional<std::int64_t>> sums = {};  ///< one for each add; empty if rejected
  std::string error = {};

  static Reply unanswered(Status status, std::string error) {
    Reply reply;
    reply.status = status;
    reply.error = std::move(error);
    return reply;
  }

  [[nodiscard]] bool answered() const { return status < Status::lost; }
};

/// Where stores differ.
struct Traits {
  /// One client holds the store, so nobody else changes it, and `bulk` is atomic.
  bool embedded = false;
  /// Why it holds only lane types, if it does. It then keeps no order, either.
  const char* refuses_members = nullptr;
  /// How many lanes a row can hold, unless they are numbers.
  std::optional<std::uint64_t> most_large_cells = {};
  /// Each writer's mark makes every write to the row dearer.
  bool charges_for_marks = false;
};

/// Any number of threads may use a store at once.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// Runs the requests at once and in any order, and gives up on those still open after `patience`.
  /// Whatever the answer to a request that `needs_durability` shows is as durable as the store can
  /// make it.
  virtual std::vector<Reply> run(std::span<const Request> requests,
                                 std::chrono::microseconds patience) = 0;

  /// The names of the rows that begin with `prefix`, in any order and perhaps repeated.
  virtual std::vector<std::string> scan(std::string_view prefix) = 0;

  /// Runs `work` on a store whose changes are all committed, or none if it throws or the process
  /// dies. A store that cannot do that passes itself.
  virtual void bulk(const std::function<void(Store&)>& work) { work(*this); }
  [[nodiscard]] virtual Traits traits() const { return {}; }

  /// Looks up the present nodes, and returns how many there are.
  virtual std::size_t count_nodes() { return 1; }
  virtual std::string node_of(std::string_view /*row*/) { return "local"; }
};

}  // namespace splitkey::detail
