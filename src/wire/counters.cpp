#include "splitkey/wire/codecs/counters.hpp"

#include <utility>

namespace splitkey {

void Codec<Counter>::write(const Counter& counter, Builder out) {
  const auto records = counter.partials().get_lanes();
  const unsigned size = detail::list_size(records.size());
  auto* lanes = detail::space<Lane>(out.initLanes(size));
  auto* stamps = detail::space<std::uint64_t>(out.initStamps(size));
  auto* sums = detail::space<Sum>(out.initAmounts(size));
  for (const auto& [lane, stamp, sum] : records) {
    *lanes++ = lane;
    *stamps++ = stamp;
    *sums++ = sum;
  }
}

Counter Codec<Counter>::read(Reader in) {
  Counter counter;
  merge(counter, in);
  return counter;
}

void Codec<Counter>::merge(Counter& target, Reader in) {
  target.edit_partials().merge_columns({detail::view<Lane>(in.getLanes()),
                                        detail::view<std::uint64_t>(in.getStamps()),
                                        detail::view<Sum>(in.getAmounts())});
}

void Codec<BoundedCounter>::write(const BoundedCounter& stock, Builder out) {
  Codec<Counter>::write(stock.kept(), out.initKept());
  auto gifts = out.initGifts(detail::list_size(stock.gifts().size()));
  unsigned i = 0;
  for (const auto& [receiver, givers] : stock.gifts()) {
    gifts[i].setReceiver(receiver);
    Codec<Counter>::write(givers, gifts[i++].initGivers());
  }
}

BoundedCounter Codec<BoundedCounter>::read(Reader in) {
  BoundedCounter::Gifts gifts;
  for (const auto gift : in.getGifts()) {
    detail::require(gifts.size() == 0 || std::prev(gifts.end())->first < gift.getReceiver(),
                    "the receivers are not in ascending order");
    gifts[gift.getReceiver()] = Codec<Counter>::read(gift.getGivers());
  }
  return {Codec<Counter>::read(in.getKept()), std::move(gifts)};
}

}  // namespace splitkey
