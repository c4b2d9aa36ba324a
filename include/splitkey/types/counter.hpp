#pragma once

#include <cstdint>
#include <span>

#include "splitkey/algebra/partials.hpp"

namespace splitkey {

/// The monoid under `Counter`: exact addition of signed 64-bit numbers.
struct Sum {
  std::int64_t amount;  // with no initializer, as in Lane; Sum{} is zero

  /// Throws `Overflow`, and changes nothing, if the result does not fit.
  void combine(Sum other) {
    std::int64_t sum = 0;
    if (__builtin_add_overflow(amount, other.amount, &sum)) {
      throw Overflow("the sum would overflow a signed 64-bit number");
    }
    amount = sum;
  }

  /// The exact total, whatever the order. Throws `Overflow` only if the total itself does not fit.
  static Sum total(std::span<const Sum> sums);
  static Sum total(const detail::Tree<detail::LaneLayout<Sum>>& lanes);

  friend auto operator<=>(const Sum&, const Sum&) = default;

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, Sum sum) {
    return out << sum.amount;
  }
};

template <>
struct detail::LanePolicy<Sum> : UnionPolicy<LaneLayout<Sum>> {
  /// The greater stamp wins, and of equal stamps the greater amount.
  [[gnu::always_inline]] static bool is_preferred(const Record& record, const Record& other) {
    const auto get_rank = [](const Record& r) {
      return make_uint128(r.stamp,
                          static_cast<std::uint64_t>(r.partial.amount) ^ std::uint64_t{1} << 63);
    };
    return get_rank(other) < get_rank(record);
  }

  static void run_kernel(MergeCursor<Record>& cursor, MergePrefetcher& prefetcher);
};

/// An exact, signed count: likes, views, a balance. Up to four lanes need no allocation. Copies of
/// a larger counter share memory until one changes.
class Counter {
 public:
  Counter() = default;

  /// Adds to a lane's partial. Throws `Overflow`, and changes nothing, if that would not fit.
  void add(Lane lane, std::int64_t amount, Counter* delta = nullptr);

  void merge(const Counter& other);
  static Counter merge_many(std::span<const Counter* const> counters) { return Counter(counters); }

  /// The total of all lanes. Throws `Overflow` if it is outside int64.
  [[nodiscard]] std::int64_t value() const;

  [[nodiscard]] const Partials<Sum>& partials() const { return partials_; }
  /// For codecs.
  [[nodiscard]] Partials<Sum>& edit_partials() { return partials_; }

  friend bool operator==(const Counter& a, const Counter& b);

  template <class Traits>
  friend detail::Stream<Traits>& operator<<(detail::Stream<Traits>& out, const Counter& counter) {
    return out << counter.partials_;
  }

 private:
  explicit Counter(std::span<const Counter* const> counters);

  Partials<Sum> partials_;
};

template <>
inline constexpr bool enable_merge<Counter> = true;

}  // namespace splitkey
