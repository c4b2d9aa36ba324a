#pragma once

// Fields and values as bytes that sort as the values do, so that a store can compare them.

#include <bit>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "splitkey/algebra/error.hpp"
#include "splitkey/keys/detail/shape.hpp"
#include "splitkey/wire/columns.hpp"

namespace splitkey::detail {

inline constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63;

inline void require_intact(bool intact) {
  if (!intact) throw StoreError("a cell in the store is damaged");
}

/// A string is itself. A number is 8 bytes, high first.
template <Scalar T>
std::string to_cell(ViewOf<T> value) {
  if constexpr (std::is_arithmetic_v<T>) {
    std::uint64_t bits = 0;
    if constexpr (std::is_floating_point_v<T>) {
      bits = std::bit_cast<std::uint64_t>(static_cast<double>(ordered(value)));
      bits = (bits & kTopBit) != 0 ? ~bits : bits | kTopBit;
    } else {
      bits = static_cast<std::uint64_t>(+value) ^ (std::is_signed_v<T> ? kTopBit : 0);
    }
    bits = __builtin_bswap64(bits);
    return {reinterpret_cast<const char*>(&bits), sizeof bits};
  } else {
    if (value.size() > kLongestMember) {
      throw InvalidArgument("a member or value of " + std::to_string(value.size()) +
                            " bytes is over the limit of 1 MiB");
    }
    return std::string(value);
  }
}

template <Scalar T>
T from_cell(std::string_view bytes) {
  if constexpr (std::is_arithmetic_v<T>) {
    std::uint64_t bits = 0;
    require_intact(bytes.size() == sizeof bits);
    bytes.copy(reinterpret_cast<char*>(&bits), sizeof bits);
    bits = __builtin_bswap64(bits);
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(std::bit_cast<double>((bits & kTopBit) != 0 ? bits ^ kTopBit : ~bits));
    } else {
      return static_cast<T>(bits ^ (std::is_signed_v<T> ? kTopBit : 0));
    }
  } else {
    return T(bytes);
  }
}

/// A lane's field, or a cell that takes adds.
inline std::int64_t from_decimal(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  require_intact(error == std::errc() && end == text.data() + text.size());
  return number;
}

/// A cell that `compare_and_set` works on as it is.
struct RawCell : OpenCell {
  static std::unique_ptr<OpenCell> open(const std::optional<std::string>& cell,
                                        const FetchCell& /*fetch*/) {
    auto raw = std::make_unique<RawCell>();
    raw->value = cell;
    return raw;
  }

  std::vector<CellOp> close(std::string field) override {
    if (!changed) return {};
    return {{CellOp::Kind::put, std::move(field), value.value_or("")}};
  }

  /// A change that stores `replace(value)` if that gives one, and notes whether it did.
  template <class Replace>
  static Change replacing(bool& replaced, Replace replace) {
    return {.edit = [&replaced, replace](OpenCell& cell, Lane) {
      auto& raw = static_cast<RawCell&>(cell);
      std::optional<std::string> next = replace(raw.value);
      replaced = next.has_value();
      if (replaced) raw.value = std::move(next);
      raw.changed |= replaced;
    }};
  }

  std::optional<std::string> value;
  bool changed = false;
};

}  // namespace splitkey::detail
