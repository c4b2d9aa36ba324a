#pragma once

#include <cstddef>
#include <utility>

namespace splitkey::detail {

/// A count that becomes zero when it is moved from, as the size of a container does.
struct Count {
  std::size_t count = 0;

  Count() = default;
  Count(const Count&) = default;
  Count(Count&& other) noexcept : count(std::exchange(other.count, 0)) {}
  Count& operator=(const Count&) = default;
  Count& operator=(Count&& other) noexcept {
    count = std::exchange(other.count, 0);
    return *this;
  }
  ~Count() = default;
};

}  // namespace splitkey::detail
