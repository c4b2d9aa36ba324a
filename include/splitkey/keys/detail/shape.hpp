#pragma once

// How a type's operations and the untyped engine speak to each other.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "splitkey/algebra/lane.hpp"
#include "splitkey/keys/info.hpp"
#include "splitkey/stores/cell.hpp"

namespace splitkey::detail {

/// What a key's fields are. The letters are stored in directories.
enum class CellLayout : char {
  lanes = 'l',
  stock = 's',  ///< lanes of numbers, dealt out anew by every move
  members = 'm',
  ordered = 'o',  ///< members that are read from the greatest down
};

/// Reads another cell of the same row.
using FetchCell = std::function<std::optional<std::string>(const std::string& field)>;

struct Gathered;

/// What other lanes say about the parameters, such as a precision, that a lane has just gained.
struct InheritedParameters {
  /// The lane's cell from before the changes, with the parameters that the key already has.
  std::optional<std::string> cell = {};
  bool has_new_parameter = false;  ///< one that no lane has yet
};

/// A lane's cell, read and decoded for changes that a store cannot make by itself.
class OpenCell {
 public:
  virtual ~OpenCell() = default;
  /// The operations that store the changes. If there are none, nothing is committed.
  virtual std::vector<CellOp> close(std::string field) = 0;
  /// Compares the changed cell with `stored`. It calls `gather_key` only if it has gained a
  /// parameter.
  [[nodiscard]] virtual InheritedParameters inherit_parameters(
      const std::optional<std::string>& /*stored*/,
      const std::function<const Gathered&()>& /*gather_key*/) const {
    return {};
  }
};

struct Shape {
  std::string type;
  CellLayout layout = CellLayout::lanes;
  bool whole = false;
  std::unique_ptr<OpenCell> (*open)(const std::optional<std::string>& cell,
                                    const FetchCell&) = nullptr;
};

/// One write: a cell operation, or an edit of the lane's cell. An edit runs again after a conflict.
/// For a lane type, the engine fills in the operation's field.
struct Change {
  CellOp op = {};
  std::function<void(OpenCell&, Lane)> edit = {};
  bool wants_sum = false;  ///< the add is kept apart, and its limit is an answer and not an error
  /// The engine writes the time into the first 8 bytes of the value, in the order of the calls.
  bool uses_client_clock = false;
  std::size_t edit_size = 0;  ///< the bytes of the values that `edit` holds
};

namespace query {
struct Everything {};
struct Counts {};
struct OneMember {
  std::string field;
};
struct Newest {
  std::string before;
  std::size_t limit;
};
struct Page {
  MemberCursor cursor;
  std::size_t limit;
};
}  // namespace query

using Query =
    std::variant<query::Everything, query::Counts, query::OneMember, query::Newest, query::Page>;

/// What one row gave to a gather.
struct RowContent {
  std::string name;
  std::uint32_t index = 0;
  std::uint64_t life = 0;     ///< the lane of field "0"; the others follow it
  std::uint64_t version = 0;  ///< the stamp of its lanes; it only rises, across moves too
  std::uint64_t writes = 0;
  std::uint64_t count = 0;
  std::vector<Cell> cells;
};

struct Gathered {
  std::vector<RowContent> rows;  ///< by index
  std::vector<std::string> missing;
  std::optional<MemberCursor> next;

  [[nodiscard]] std::uint64_t count() const {
    std::uint64_t cells = 0;
    for (const RowContent& row : rows) cells += row.count;
    return cells;
  }
};

/// Turns a whole gather into the merged state of its type.
using MakeState = std::shared_ptr<const void> (*)(Gathered&&);

}  // namespace splitkey::detail
