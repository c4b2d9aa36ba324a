#pragma once

// When the stock of a bounded counter is redistributed among its rows, consolidated in one row, or
// split again. Only a single row can refuse a take, since a read of several is not atomic.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "keys/key_state.hpp"
#include "keys/session.hpp"

namespace splitkey::detail {

/// Whether `stock` gives each of `sub_key_count` rows enough for several takes of `amount`.
[[nodiscard]] bool is_plentiful(std::int64_t stock, std::size_t sub_key_count,
                                std::int64_t amount = 1);
/// Whether an add of `amount` splits consolidated stock at once. A refund or two does not.
[[nodiscard]] bool is_restock(std::int64_t amount, std::size_t sub_key_count);

/// The sum of the rows of `directory`. They are not read atomically.
[[nodiscard]] std::int64_t read_stock(const Session& session, std::string_view key,
                                      const Directory& directory);

/// If the stock of `directory` is consolidated, sets its target to `sub_key_count` or more rows.
void end_consolidation(Directory& directory, std::size_t sub_key_count);

/// Calls `take_from_row`, and moves stock, until the take succeeds or the only row refuses it.
/// Returns whether it succeeded. Throws `StoreError` at the timeout.
[[nodiscard]] bool take_stock(Session& session, KeyState& key, std::int64_t amount,
                              const std::function<std::shared_ptr<const Receipt>()>& take_from_row);

}  // namespace splitkey::detail
