#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "keys/directory.hpp"
#include "keys/session.hpp"

namespace splitkey::detail {

/// Decides on a key's moves, and sees them through. Each call first finishes a move under way.
class Reshaper {
 public:
  Reshaper(Session& session, std::string_view key) : session_(session), key_(key) {}

  /// Makes the key if it does not exist. Throws `WrongType` if it exists with another shape.
  DirectoryPtr create(const Shape& shape);

  /// Lets `aim` change the key's goal, once, and moves until the key has reached whatever goal it
  /// then has, with no row too large and all well placed. Does nothing if there is no key.
  DirectoryPtr steer(const std::function<void(Directory&)>& aim = {});

  /// Steers to a number of sub-keys that a user asks for. Given a shape, it first makes the key.
  DirectoryPtr resize(std::size_t sub_keys, const Shape* shape = nullptr);

  /// Divides a split key's stock evenly among new rows, unless the key has moved since `epoch`.
  void redistribute_stock(std::uint64_t epoch);

  /// Returns whether the key existed.
  bool remove();

  [[nodiscard]] std::size_t moves_begun() const { return moves_begun_; }

 private:
  DirectoryPtr settle(DirectoryPtr directory);
  [[nodiscard]] Move plan(const Directory& directory, bool must_move_stock = false) const;
  void begin(Directory& directory, Move move);

  Session& session_;
  std::string_view key_;
  std::size_t moves_begun_ = 0;
};

}  // namespace splitkey::detail
