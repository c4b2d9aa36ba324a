#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "splitkey/keys/operations/states.hpp"

namespace splitkey {

/// Microseconds since 1970 by this machine's clock: the time that `set` gives a register's value.
[[nodiscard]] inline std::int64_t microseconds_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

template <detail::Scalar T, Keep kKeep, bool kWhole>
class Operations<Extreme<T, kKeep>, kWhole> : public detail::Handle {
 public:
  using Handle::Handle;
  using State = Extreme<T, kKeep>;

  void update(detail::ViewOf<T> candidate) const { commit(offering(candidate)); }
  Ticket update_async(detail::ViewOf<T> candidate) const { return post(offering(candidate)); }

 protected:
  static detail::Shape shape() { return {detail::type_name<State>()}; }

  static State state_of(detail::RowContent& row) {
    State state;
    for (const detail::Cell& cell : row.cells) state.update(detail::from_cell<T>(cell.value));
    return state;
  }

 private:
  static detail::Change offering(detail::ViewOf<T> candidate) {
    using Kind = detail::CellOp::Kind;
    return {{.kind = kKeep == Keep::greatest ? Kind::keep_greater : Kind::keep_lesser,
             .value = detail::to_cell<T>(candidate)}};
  }
};

template <detail::Scalar T, bool kWhole>
class Operations<Register<T>, kWhole> : public detail::Handle {
  using View = detail::ViewOf<T>;

 public:
  using Handle::Handle;
  using State = Register<T>;

  /// Writes with the time of `microseconds_now`, raised if necessary so that this client's last
  /// write wins.
  void set(View value) const { commit(make_clocked_change(value)); }
  Ticket set_async(View value) const { return post(make_clocked_change(value)); }

  void set(std::int64_t time, View value) const { commit(setting(time, value)); }
  Ticket set_async(std::int64_t time, View value) const { return post(setting(time, value)); }

  /// Writes if the value is `expected`, and returns whether it was. Only on a whole key.
  bool compare_and_set(const std::optional<T>& expected, View desired) const {
    static_assert(kWhole, SPLITKEY_REFUSE_ORDERED);
    bool replaced = false;
    std::int64_t time = 0;
    commit(detail::RawCell::replacing(replaced, [&](const std::optional<std::string>& cell) {
      State old;
      if (cell) read_into(old, *cell);
      Sum later{old.time()};
      later.combine({1});
      time = std::max(later.amount, microseconds_now());
      const std::string next = cell_of(time, desired);
      return old.value() == expected ? std::optional(next) : std::nullopt;
    }));
    if (replaced) raise_write_time(time);
    return replaced;
  }

 protected:
  static detail::Shape shape() {
    return {detail::type_name<State>(), detail::CellLayout::lanes, false, &detail::RawCell::open};
  }

  static State state_of(detail::RowContent& row) {
    State state;
    for (const detail::Cell& cell : row.cells) read_into(state, cell.value);
    return state;
  }

 private:
  static std::string cell_of(std::int64_t time, View value) {
    return detail::to_cell<std::int64_t>(time) + detail::to_cell<T>(value);
  }

  static void read_into(State& state, std::string_view cell) {
    const auto time = detail::from_cell<std::int64_t>(cell.substr(0, 8));
    state.set(time, detail::from_cell<T>(cell.substr(8)));
  }

  static detail::Change setting(std::int64_t time, View value) {
    return {{.kind = detail::CellOp::Kind::keep_greater, .value = cell_of(time, value)}};
  }

  static detail::Change make_clocked_change(View value) {
    detail::Change change = setting(0, value);
    change.uses_client_clock = true;
    return change;
  }
};

}  // namespace splitkey
