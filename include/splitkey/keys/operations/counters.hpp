#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "splitkey/keys/operations/states.hpp"

namespace splitkey {
namespace detail {

inline Counter counter_of(const RowContent& row) {
  Counter counter;
  for (const Cell& cell : row.cells) {
    const Lane lane{row.life + static_cast<std::uint64_t>(from_decimal(cell.field))};
    counter.edit_partials().merge_lane(lane, row.version, Sum{from_decimal(cell.value)});
  }
  return counter;
}

inline Change adding(std::int64_t amount, std::int64_t limit, bool wants_sum) {
  return {.op = {.kind = CellOp::Kind::add, .amount = amount, .limit = limit},
          .wants_sum = wants_sum};
}

}  // namespace detail

template <bool kWhole>
class Operations<Counter, kWhole> : public detail::Handle {
 public:
  using Handle::Handle;
  using State = Counter;

  /// Throws `Overflow`, and changes nothing, if the sub-key's partial would overflow.
  void add(std::int64_t amount) const {
    commit(detail::adding(amount, detail::CellOp::kNoLimit, false));
  }
  Ticket add_async(std::int64_t amount) const { return post_add(amount); }

  /// Adds, and returns the value right after. Only on a whole key.
  std::int64_t add_and_get(std::int64_t amount) const {
    static_assert(kWhole, SPLITKEY_REFUSE_ORDERED);
    const auto sum = commit(detail::adding(amount, detail::CellOp::kNoLimit, true))->sum;
    if (!sum) throw Overflow("the add would overflow the counter; nothing was added");
    return *sum;
  }

  /// Sets the value if it is `expected`, and returns whether it was. Only on a whole key.
  bool compare_and_set(std::int64_t expected, std::int64_t desired) const {
    static_assert(kWhole, SPLITKEY_REFUSE_ORDERED);
    bool replaced = false;
    commit(detail::RawCell::replacing(replaced, [=](const std::optional<std::string>& cell) {
      const bool matches = detail::from_decimal(cell.value_or("0")) == expected;
      return matches ? std::optional(std::to_string(desired)) : std::nullopt;
    }));
    return replaced;
  }

 protected:
  static detail::Shape shape() {
    return {detail::type_name<Counter>(), detail::CellLayout::lanes, false, &detail::RawCell::open};
  }
  static Counter state_of(detail::RowContent& row) { return detail::counter_of(row); }
};

/// `split` divides the stock among the sub-keys, and so does a take that finds one short. A key
/// that is nearly sold out moves into one sub-key, which alone can refuse a take, until it is
/// restocked.
template <bool kWhole>
class Operations<BoundedCounter, kWhole> : public detail::Handle {
 public:
  using Handle::Handle;
  using State = BoundedCounter;

  /// The most that an add can raise one sub-key to, so that all of them fit in one.
  static constexpr std::int64_t kMostStock = (std::int64_t{1} << 53) - 1;

  void add(std::int64_t amount) const {
    commit(detail::adding(checked(amount), kMostStock, false));
  }
  Ticket add_async(std::int64_t amount) const {
    return post(detail::adding(checked(amount), kMostStock, false));
  }

  /// Takes all of `amount`, or returns false because the whole key holds less.
  [[nodiscard]] bool try_take(std::int64_t amount = 1) const {
    return checked(amount) == 0 || take_stock(amount, kMostStock);
  }

 protected:
  static detail::Shape shape() { return {detail::type_name<State>(), detail::CellLayout::stock}; }
  static State state_of(detail::RowContent& row) { return {detail::counter_of(row), {}}; }

 private:
  static std::int64_t checked(std::int64_t amount) {
    if (amount < 0 || amount > kMostStock) {
      throw InvalidArgument("an amount of stock is from 0 to 2^53 - 1, not " +
                            std::to_string(amount));
    }
    return amount;
  }
};

}  // namespace splitkey
