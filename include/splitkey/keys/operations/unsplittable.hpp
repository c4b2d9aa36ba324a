#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "splitkey/keys/operations/sets.hpp"

namespace splitkey {
namespace detail {

/// A queue in a row. Lane 0's cell holds the numbers of the first item and the next, and each item
/// is a cell whose field is its number.
class OpenQueue : public OpenCell {
 public:
  static std::unique_ptr<OpenCell> open(const std::optional<std::string>& cell,
                                        const FetchCell& fetch);
  static Change pushing(std::string item);
  static Change popping(std::optional<std::string>& item);

  std::vector<CellOp> close(std::string field) override;

 private:
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  FetchCell fetch_;
  std::vector<CellOp> ops_;
};

}  // namespace detail

template <detail::Scalar T, bool kWhole>
class Operations<Fifo<T>, kWhole> : public detail::Handle {
 public:
  using Handle::Handle;
  using State = Fifo<T>;

  void push(detail::ViewOf<T> item) const {
    commit(detail::OpenQueue::pushing(detail::to_cell<T>(item)));
  }
  Ticket push_async(detail::ViewOf<T> item) const {
    return post(detail::OpenQueue::pushing(detail::to_cell<T>(item)));
  }

  /// Removes and returns the oldest item, if there is one.
  std::optional<T> pop() const {
    std::optional<std::string> item;
    commit(detail::OpenQueue::popping(item));
    return item ? std::optional<T>(detail::from_cell<T>(*item)) : std::nullopt;
  }

  [[nodiscard]] std::size_t size() const { return std::max<std::size_t>(count_cells(), 1) - 1; }

 protected:
  static detail::Shape shape() {
    return {detail::type_name<State>(), detail::CellLayout::members, true,
            &detail::OpenQueue::open};
  }

  static State state_of(detail::RowContent& row) {
    State queue;
    for (const auto& [field, value] : row.cells) {
      if (field != "0") queue.push(detail::from_cell<T>(value));
    }
    return queue;
  }
};

template <Member T, bool kWhole>
class Operations<Unique<T>, kWhole> : public detail::MemberOperations<T> {
 public:
  using detail::MemberOperations<T>::MemberOperations;
  using State = Unique<T>;

  /// Returns whether the value was free, and so is now the caller's.
  bool claim(detail::ViewOf<T> value) const {
    detail::Change change = this->changing(detail::CellOp::Kind::add, value);
    change.op.amount = change.op.limit = 1;
    change.wants_sum = true;
    return this->commit(std::move(change))->sum.has_value();
  }

  /// Frees a value to be claimed again.
  void release(detail::ViewOf<T> value) const {
    this->commit(this->changing(detail::CellOp::Kind::erase, value));
  }

 protected:
  static detail::Shape shape() {
    return {detail::type_name<State>(), detail::CellLayout::members, true};
  }

  static State state_of(detail::RowContent& row) {
    State values;
    for (const detail::Cell& cell : row.cells) values.claim(detail::from_cell<T>(cell.field));
    return values;
  }
};

}  // namespace splitkey
