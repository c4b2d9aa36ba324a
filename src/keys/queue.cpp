#include <algorithm>

#include "splitkey/keys/operations/unsplittable.hpp"

namespace splitkey::detail {

std::unique_ptr<OpenCell> OpenQueue::open(const std::optional<std::string>& cell,
                                          const FetchCell& fetch) {
  auto queue = std::make_unique<OpenQueue>();
  queue->fetch_ = fetch;
  if (cell) {
    queue->head_ = from_cell<std::uint64_t>(cell->substr(0, 8));
    queue->tail_ = from_cell<std::uint64_t>(cell->substr(8));
  }
  return queue;
}

Change OpenQueue::pushing(std::string item) {
  Change change{.edit_size = item.size()};
  change.edit = [item = std::move(item)](OpenCell& cell, Lane) {
    auto& queue = static_cast<OpenQueue&>(cell);
    queue.ops_.push_back({CellOp::Kind::put, to_cell<std::uint64_t>(queue.tail_++), item});
  };
  return change;
}

Change OpenQueue::popping(std::optional<std::string>& item) {
  return {.edit = [&item](OpenCell& cell, Lane) {
    auto& queue = static_cast<OpenQueue&>(cell);
    item.reset();
    if (queue.head_ == queue.tail_) return;
    std::string field = to_cell<std::uint64_t>(queue.head_++);
    // If the item is gone, another client popped it, and this commit will conflict.
    const auto just_pushed = std::ranges::find(queue.ops_, field, &CellOp::field);
    item = just_pushed != queue.ops_.end() ? just_pushed->value : queue.fetch_(field);
    queue.ops_.push_back({CellOp::Kind::erase, std::move(field)});
  }};
}

std::vector<CellOp> OpenQueue::close(std::string field) {
  if (ops_.empty()) return {};
  ops_.push_back({CellOp::Kind::put, std::move(field),
                  to_cell<std::uint64_t>(head_) + to_cell<std::uint64_t>(tail_)});
  return std::move(ops_);
}

}  // namespace splitkey::detail
