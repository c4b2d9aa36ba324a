#include "splitkey/types/counter.hpp"

#include <limits>

namespace splitkey {

namespace {

Sum narrow_total(detail::Int128 total) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (total < Limits::min() || total > Limits::max())
    throw Overflow("the total of the partials overflows a signed 64-bit number");
  return {static_cast<std::int64_t>(total)};
}

}  // namespace

Sum Sum::total(std::span<const Sum> sums) {
  detail::Int128 total = 0;
  for (const Sum sum : sums) total += sum.amount;
  return narrow_total(total);
}

Sum Sum::total(const detail::Tree<detail::LaneLayout<Sum>>& lanes) {
  detail::Int128 total = 0;
  for (detail::TreeReader reader(lanes); !reader.is_at_end();
       reader.skip(reader.get_run().size())) {
    for (const LanePartial<Sum>& record : reader.get_run()) total += record.partial.amount;
  }
  return narrow_total(total);
}

Counter::Counter(std::span<const Counter* const> counters)
    : partials_(Partials<Sum>::merge_many(
          counters,
          [](const Counter& counter) -> const Partials<Sum>& { return counter.partials_; })) {}

void Counter::add(Lane lane, std::int64_t amount, Counter* delta) {
  partials_.add(lane, Sum{amount}, delta != nullptr ? &delta->partials_ : nullptr);
}

void Counter::merge(const Counter& other) { partials_.merge(other.partials_); }

std::int64_t Counter::value() const { return partials_.value().amount; }

bool operator==(const Counter& a, const Counter& b) { return a.partials_ == b.partials_; }

}  // namespace splitkey
