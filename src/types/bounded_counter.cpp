#include "splitkey/types/bounded_counter.hpp"

#include <algorithm>

namespace splitkey {
namespace {

void check_amount(std::int64_t amount) {
  if (amount < 0) throw InvalidArgument("an amount of stock cannot be negative");
}

void copy_lane(const Counter& from, Lane lane, Counter& to) {
  if (const auto* const record = from.partials().find_lane(lane))
    to.edit_partials().merge_lane(lane, record->stamp, record->partial);
}

}  // namespace

BoundedCounter::BoundedCounter(Counter kept, Gifts gifts)
    : kept_(std::move(kept)), gifts_(std::move(gifts)) {
  for (const auto& [receiver, givers] : gifts_) {
    for (const auto& gift : givers.partials().get_lanes()) check_amount(gift.partial.amount);
  }
}

void BoundedCounter::add(Lane lane, std::int64_t amount, BoundedCounter* delta) {
  check_amount(amount);
  Sum{share(lane)}.combine({amount});
  kept_.add(lane, amount);
  ship(lane, delta);
}

Take BoundedCounter::try_take(Lane lane, std::int64_t amount, BoundedCounter* delta) {
  check_amount(amount);
  if (share(lane) < amount) return {value() < amount ? Take::sold_out : Take::elsewhere};
  kept_.add(lane, -amount);
  ship(lane, delta);
  return {Take::taken};
}

bool BoundedCounter::give(Lane from, Lane to, std::int64_t amount, BoundedCounter* delta) {
  check_amount(amount);
  if (share(from) < amount) return false;
  Sum{share(to)}.combine({amount});
  gifts_[to.id].add(from, amount);
  kept_.add(from, -amount);
  ship(from, delta);
  return true;
}

void BoundedCounter::merge(const BoundedCounter& other) {
  kept_.merge(other.kept_);
  gifts_.merge(other.gifts_);
}

BoundedCounter BoundedCounter::merge_many(std::span<const BoundedCounter* const> stocks) {
  BoundedCounter result;
  detail::SmallVector<const Counter*> kept(stocks.size());
  detail::SmallVector<const Gifts*> gifts(stocks.size());
  for (const BoundedCounter* stock : stocks) {
    kept.push_back(&stock->kept_);
    if (stock->gifts_.size() > 0) gifts.push_back(&stock->gifts_);
  }
  if (!gifts.empty()) result.gifts_ = gifts.size() == 1 ? *gifts[0] : Gifts::merge_many(gifts);
  result.kept_ = Counter::merge_many(kept);
  return result;
}

bool operator==(const BoundedCounter& a, const BoundedCounter& b) {
  return a.kept_ == b.kept_ && a.gifts_ == b.gifts_;
}

// A lane's delta carries all that the lane has written, so that stock that it gave away is never
// seen in two places or in none.
void BoundedCounter::ship(Lane lane, BoundedCounter* delta) const {
  if (delta == nullptr) return;
  copy_lane(kept_, lane, delta->kept_);
  for (const auto& [receiver, givers] : gifts_) {
    if (givers.partials().find_lane(lane) != nullptr)
      copy_lane(givers, lane, delta->gifts_[receiver]);
  }
}

std::int64_t BoundedCounter::share(Lane lane) const {
  Sum share = kept_.partials().partial(lane);
  if (const Counter* givers = gifts_.find(lane.id)) share.combine({givers->value()});
  // Below zero only while the delta of a gift that the lane has spent is still on its way.
  return std::max<std::int64_t>(share.amount, 0);
}

std::int64_t BoundedCounter::value() const {
  Sum total{};
  for (const auto& [lane, stamp, kept] : kept_.partials().get_lanes()) {
    if (!gifts_.contains(lane.id)) total.combine({std::max<std::int64_t>(kept.amount, 0)});
  }
  for (const auto& [receiver, givers] : gifts_) total.combine({share(Lane{receiver})});
  return total.amount;
}

}  // namespace splitkey
