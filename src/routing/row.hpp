#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace splitkey::detail {

/// A place in the space of hashes, ordered so that every row owns one interval of it.
using Position = std::uint64_t;
inline constexpr Position kEndPosition = Position{1} << 32;

/// The low 32 bits of a hash, reversed.
[[nodiscard]] Position position_of(std::uint64_t hash);
[[nodiscard]] std::uint64_t hash_of(std::string_view member);

/// A sub-key. It owns the fields whose hash is `index` modulo 2^`depth`. The default is the root
/// row of a new key.
struct Row {
  std::uint32_t index = 0;
  std::uint32_t depth = 0;
  std::uint32_t tag = 0;  ///< decides the row's node
  std::uint64_t generation = 1;

  [[nodiscard]] bool is_root() const { return depth == 0; }
  [[nodiscard]] Position start() const { return position_of(index); }
  [[nodiscard]] Position stop() const { return start() + (kEndPosition >> depth); }

  friend bool operator==(const Row&, const Row&) = default;
};

/// Which of `rows`, in order of position, owns a position.
[[nodiscard]] std::size_t owner_of(std::span<const Row> rows, Position position);

}  // namespace splitkey::detail
