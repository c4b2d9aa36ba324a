#pragma once

#include <cstdint>
#include <memory>

#include "splitkey/keys/detail/shape.hpp"
#include "splitkey/keys/ticket.hpp"
#include "splitkey/routing/router.hpp"

namespace splitkey::detail {

struct KeyState;

/// One or more writes that end together.
struct Pending {
  /// Approximately the memory that it holds.
  [[nodiscard]] std::size_t get_size() const {
    constexpr std::size_t kOverhead = 256;
    return kOverhead + change.op.field.size() + change.op.value.size() + change.edit_size;
  }

  std::shared_ptr<KeyState> key;
  Change change;
  Router router;
  std::uint64_t writes = 1;
  bool async = false;
  std::shared_ptr<Receipt> receipt = {};
};

/// Merged adds are accepted or rejected together. Keeping them small means that one add which
/// overflows takes no others with it, unless the partial is already this close to its limit.
inline bool is_small(std::int64_t amount) {
  constexpr std::int64_t kSmall = std::int64_t{1} << 32;
  return -kSmall < amount && amount < kSmall;
}

}  // namespace splitkey::detail
