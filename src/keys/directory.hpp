#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "routing/plan.hpp"
#include "splitkey/keys/detail/shape.hpp"

namespace splitkey::detail {

[[nodiscard]] inline bool has_members(CellLayout layout) {
  return layout == CellLayout::members || layout == CellLayout::ordered;
}

/// What a key is and where its cells are. The root row holds it as text.
///
/// The default describes a key that has never been written: the root alone, with no type.
struct Directory {
  std::string type;
  bool whole = false;
  bool pooled = false;  ///< its stock ran short, and it stays one row until it is restocked
  CellLayout layout = CellLayout::lanes;
  std::uint64_t life = 0;           ///< random; a deleted and remade key has another
  std::uint64_t epoch = 1;          ///< the generation of the latest move's targets
  std::size_t asked = 1;            ///< the sub-keys that a user last asked for; heat goes no lower
  std::size_t goal = 1;             ///< the sub-keys that moves are working toward
  std::vector<Row> rows = {Row{}};  ///< in order of position; none once deleted
  Move move;                        ///< empty unless one is under way

  [[nodiscard]] bool exists() const { return !type.empty() && !rows.empty(); }
  [[nodiscard]] bool lists(const Row& row) const;

  /// Whether each lane is known to take only a few bytes.
  [[nodiscard]] bool holds_numbers() const;

  /// The words with which splitting a whole key is refused.
  [[nodiscard]] const char* why_whole() const;

  /// Makes this describe a new life of the key, drawn from `random`.
  void begin_life(const Shape& shape, std::uint64_t random);
  /// Throws `WrongType` if the key exists and cannot be used with this shape.
  void check(std::string_view key, const Shape& shape) const;

  [[nodiscard]] std::string to_text() const;
};

/// A directory as it was read, with the exact text for a compare-and-set.
struct StoredDirectory : Directory {
  std::string text;
};
using DirectoryPtr = std::shared_ptr<const StoredDirectory>;

/// Throws `StoreError` if the text is damaged.
[[nodiscard]] DirectoryPtr parse_directory(std::string text);

/// How the text of every directory that `check` would accept begins.
[[nodiscard]] std::string claim_of(const Shape& shape);

}  // namespace splitkey::detail
