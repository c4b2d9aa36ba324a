#include "stores/embedded/table.hpp"

#include <iterator>
#include <utility>

namespace splitkey::detail {
namespace {

// Visits the base and the changes from `next` to `end` as one sequence.
template <class Iterator>
void scan_over(const View* base, const View::Range& range, Iterator next, Iterator end,
               const View::Visitor& visit) {
  bool more = true;
  const auto visit_change = [&] {
    if (next->second) more = visit(next->first, *next->second);
    ++next;
  };
  if (base != nullptr) {
    base->scan(range, [&](std::string_view key, std::string_view value) {
      while (more && next != end && (range.descending ? next->first > key : next->first < key)) {
        visit_change();
      }
      if (more && next != end && next->first == key) {
        visit_change();
      } else if (more) {
        more = visit(key, value);
      }
      return more;
    });
  }
  while (more && next != end) visit_change();
}

}  // namespace

View::Range View::Range::with_prefix(std::string prefix) {
  std::string high = prefix.substr(0, prefix.find_last_not_of('\xff') + 1);
  high.back() = static_cast<char>(static_cast<unsigned char>(high.back()) + 1);
  return {std::move(prefix), std::move(high)};
}

std::optional<std::string> Layer::get(std::string_view key) const {
  if (const auto found = changes_.find(key); found != changes_.end()) return found->second;
  return base_ != nullptr ? base_->get(key) : std::nullopt;
}

void Layer::scan(const Range& range, const Visitor& visit) const {
  if (range.high <= range.low) return;
  const auto low = changes_.lower_bound(range.low);
  const auto high = changes_.lower_bound(range.high);
  if (range.descending) {
    scan_over(base_, range, std::reverse_iterator(high), std::reverse_iterator(low), visit);
  } else {
    scan_over(base_, range, low, high, visit);
  }
}

void Layer::put(std::string key, std::string value) {
  changes_.insert_or_assign(std::move(key), std::move(value));
}

void Layer::erase(std::string key) { changes_.insert_or_assign(std::move(key), std::nullopt); }

void Layer::apply(Changes changes) {
  while (!changes.empty()) {
    auto change = changes.extract(changes.begin());
    if (!change.mapped() && (base_ == nullptr || !base_->get(change.key()))) {
      changes_.erase(change.key());
    } else if (auto placed = changes_.insert(std::move(change)); !placed.inserted) {
      placed.position->second = std::move(placed.node.mapped());
    }
  }
}

void MemoryTable::read(const std::function<void(const View&)>& reader) const {
  std::unique_lock turn(turnstile_);
  const std::shared_lock lock(mutex_);
  turn.unlock();
  reader(layer_);
}

void MemoryTable::apply(Changes changes) {
  const std::scoped_lock turn(turnstile_);
  const std::scoped_lock lock(mutex_);
  layer_.apply(std::move(changes));
}

}  // namespace splitkey::detail
