#pragma once

#include <concepts>
#include <optional>
#include <utility>

#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/print.hpp"
#include "splitkey/types/element.hpp"

namespace splitkey {

enum class Keep : bool { least, greatest };

/// The greatest or least value seen: a high score, a best time. Use it as `Max` or `Min`.
///
/// It is empty until the first update, so that an idle sub-key cannot outbid a negative value.
/// NaN throws `InvalidArgument`, and -0.0 is kept as 0.0.
template <std::totally_ordered T, Keep kKeep>
class Extreme {
 public:
  void update(T candidate, Extreme* delta = nullptr) {
    candidate = detail::ordered(std::move(candidate));
    if (delta != nullptr) delta->update(candidate);
    if (!best_ || (kKeep == Keep::greatest ? *best_ < candidate : candidate < *best_)) {
      best_ = std::move(candidate);
    }
  }

  void merge(const Extreme& other) {
    if (other.best_) update(*other.best_);
  }

  [[nodiscard]] const std::optional<T>& value() const& { return best_; }
  [[nodiscard]] std::optional<T> value() && { return std::move(best_); }

  friend bool operator==(const Extreme&, const Extreme&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Extreme& state) {
    if (!state.best_) return out << "empty";
    detail::print(out, *state.best_);
    return out;
  }

 private:
  std::optional<T> best_;
};

template <class T>
using Max = Extreme<T, Keep::greatest>;

template <class T>
using Min = Extreme<T, Keep::least>;

template <class T, Keep kKeep>
inline constexpr bool enable_merge<Extreme<T, kKeep>> = true;

}  // namespace splitkey
