#pragma once

#include <compare>
#include <cstdint>

namespace splitkey {

/// The name of one writer's share of a state.
///
/// A lane has one writer at a time. A writer that lost its state must take a fresh lane, or its
/// new writes would look older than the ones it forgot.
struct Lane {
  std::uint64_t id;  // with no initializer, so that a column of lanes is copied as plain bytes

  /// A lane that nobody has used: 63 random bits, above every lane numbered by hand.
  [[nodiscard]] static Lane fresh();

  friend auto operator<=>(const Lane&, const Lane&) = default;
};

}  // namespace splitkey
