#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "splitkey/keys/operations/states.hpp"

namespace splitkey {

template <class T>
struct MemberPage {
  std::vector<T> members;            ///< in no order; it may be empty before the end
  std::optional<MemberCursor> next;  ///< empty on the last page
};

namespace detail {

/// The operations of a type that keeps one cell for each member.
template <Member T>
class MemberOperations : public Handle {
 public:
  using Handle::Handle;

  /// Asks one sub-key.
  [[nodiscard]] bool contains(ViewOf<T> member) const {
    return !gather(query::OneMember{to_cell<T>(member)}).rows.front().cells.empty();
  }

  /// Reads no members.
  [[nodiscard]] std::size_t size() const { return count_cells(); }

  /// About `count` members. Following the cursors gives every member that is there throughout,
  /// across resizes too; as with Redis's SCAN, one may come twice.
  [[nodiscard]] MemberPage<T> page(std::size_t count, const MemberCursor& cursor = {}) const {
    Gathered gathered = gather(query::Page{cursor, count});
    return {members_of(gathered.rows.front()), std::move(gathered.next)};
  }

 protected:
  static std::vector<T> members_of(RowContent& row) {
    std::vector<T> members;
    members.reserve(row.cells.size());
    for (const Cell& cell : row.cells) members.push_back(from_cell<T>(cell.field));
    return members;
  }

  static Change changing(CellOp::Kind kind, ViewOf<T> member) {
    return {{kind, to_cell<T>(member)}};
  }
};

template <Member T>
class GrowSetOperations : public MemberOperations<T> {
 public:
  using MemberOperations<T>::MemberOperations;
  using State = GrowSet<T>;

  void insert(ViewOf<T> member) const { this->commit(this->changing(CellOp::Kind::put, member)); }
  Ticket insert_async(ViewOf<T> member) const {
    return this->post(this->changing(CellOp::Kind::put, member));
  }

 protected:
  static State state_of(RowContent& row) { return State(MemberOperations<T>::members_of(row)); }
};

}  // namespace detail

template <Member T, bool kWhole>
class Operations<GrowSet<T>, kWhole> : public detail::GrowSetOperations<T> {
 public:
  using detail::GrowSetOperations<T>::GrowSetOperations;

 protected:
  static detail::Shape shape() {
    return {detail::type_name<GrowSet<T>>(), detail::CellLayout::members};
  }
};

/// All writes to a member go to one sub-key, where the last wins. So the store keeps no history,
/// and a read gives a `GrowSet`.
template <Member T, bool kWhole>
class Operations<Set<T>, kWhole> : public detail::GrowSetOperations<T> {
 public:
  using detail::GrowSetOperations<T>::GrowSetOperations;

  void erase(detail::ViewOf<T> member) const {
    this->commit(this->changing(detail::CellOp::Kind::erase, member));
  }
  Ticket erase_async(detail::ViewOf<T> member) const {
    return this->post(this->changing(detail::CellOp::Kind::erase, member));
  }

 protected:
  static detail::Shape shape() {
    return {detail::type_name<Set<T>>(), detail::CellLayout::members};
  }
};

}  // namespace splitkey
