#pragma once

// One random write for every type. The stored samples in golden/ are made from these, so a change
// to an existing one makes its sample fail.

#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <tuple>

#include "splitkey/algebra/laws.hpp"
#include "splitkey/types.hpp"
#include "splitkey/wire.hpp"

namespace splitkey::test {

/// A user's monoid.
struct Tally {
  std::int64_t count = 0;
  std::int64_t sum = 0;

  void combine(const Tally& other) {
    count += other.count;
    sum += other.sum;
  }
  friend bool operator==(const Tally&, const Tally&) = default;
};

using Post = std::tuple<Counter, Distinct, Max<std::int64_t>>;

template <class T>
T value_of(std::uint64_t n) {
  if constexpr (std::is_same_v<T, std::string>) {
    return n == 0 ? "" : std::string(n % 3, '\0') + "m\xff" + std::to_string(n);
  } else {
    return static_cast<T>(static_cast<std::int64_t>(n) - 20);
  }
}

inline std::int64_t amount_of(Draw draw) { return static_cast<std::int64_t>(draw.bits % 200) - 90; }

inline void write(Counter& c, Lane lane, Draw d, Counter* delta) {
  c.add(lane, amount_of(d), delta);
}

inline void write(Partials<Tally>& p, Lane lane, Draw d, Partials<Tally>* delta) {
  p.add(lane, {1, amount_of(d)}, delta);
}

inline void write(BoundedCounter& stock, Lane lane, Draw d, BoundedCounter* delta) {
  const auto amount = static_cast<std::int64_t>(d.bits / 3 % 9);
  if (d.bits % 3 == 0) return stock.add(lane, amount, delta);
  // Gifts go to lanes that never write, so that what a lane may take is the same split or not.
  static_cast<void>(d.bits % 3 == 1 ? static_cast<bool>(stock.try_take(lane, amount, delta))
                                    : stock.give(lane, Lane{100 + d.subject % 3}, amount, delta));
}

template <class T>
void write(GrowSet<T>& set, Lane /*lane*/, Draw d, GrowSet<T>* delta) {
  set.insert(value_of<T>(d.subject), delta);
}

template <class T>
void write(Set<T>& set, Lane lane, Draw d, Set<T>* delta) {
  if (d.bits % 3 == 0) {
    set.erase(value_of<T>(d.subject), delta);
  } else {
    set.insert(lane, value_of<T>(d.subject), delta);
  }
}

template <class T, Keep kKeep>
void write(Extreme<T, kKeep>& best, Lane /*lane*/, Draw d, Extreme<T, kKeep>* delta) {
  best.update(value_of<T>(d.bits % 50), delta);
}

template <class T>
void write(Register<T>& last, Lane /*lane*/, Draw d, Register<T>* delta) {
  last.set(static_cast<std::int64_t>(d.bits % 5) - 2, value_of<T>(d.subject), delta);
}

inline void write(Distinct& sketch, Lane /*lane*/, Draw d, Distinct* delta) {
  const Distinct precision(5 + static_cast<int>(d.subject % 4));
  sketch.merge(precision);
  sketch.insert(d.bits, delta);
}

template <class T>
void write(TopK<T>& board, Lane /*lane*/, Draw d, TopK<T>* delta) {
  board.merge(TopK<T>(3 + d.subject % 5));
  board.update(value_of<T>(d.bits / 7 % 12), static_cast<std::int64_t>(d.bits % 7) - 3, delta);
}

template <class T>
void write(Feed<T>& feed, Lane /*lane*/, Draw d, Feed<T>* delta) {
  const FeedPosition position{static_cast<std::int64_t>(d.bits % 5) - 2, d.bits / 5 % 6};
  d.subject % 5 == 0 ? feed.erase(position, delta)
                     : feed.insert(position, value_of<T>(d.subject), delta);
}

template <class K, class V>
void write(Map<K, V>& map, Lane lane, Draw d, Map<K, V>* delta) {
  const K name = value_of<K>(d.subject % 7);
  write(map[name], lane, d, delta != nullptr ? &(*delta)[name] : nullptr);
}

inline void write(Post& post, Lane lane, Draw d, Post* delta) {
  write(std::get<0>(post), lane, d, delta != nullptr ? &std::get<0>(*delta) : nullptr);
  write(std::get<1>(post), lane, d, delta != nullptr ? &std::get<1>(*delta) : nullptr);
  write(std::get<2>(post), lane, d, delta != nullptr ? &std::get<2>(*delta) : nullptr);
}

template <class T>
void write(Fifo<T>& queue, Lane /*lane*/, Draw d, Fifo<T>* /*delta*/) {
  d.bits % 4 == 0 ? static_cast<void>(queue.pop()) : queue.push(value_of<T>(d.subject));
}

template <class T>
void write(Unique<T>& values, Lane /*lane*/, Draw d, Unique<T>* /*delta*/) {
  values.claim(value_of<T>(d.subject));
}

/// The state after some writes, on three lanes that no other seed uses.
template <class T>
T sample(std::uint64_t seed, int writes = 30) {
  std::mt19937_64 random(seed);
  T state{};
  for (int i = 0; i < writes; ++i) {
    const Draw draw{random() % 64, random()};
    write(state, Lane{3 * seed + draw.subject % 3}, draw, static_cast<T*>(nullptr));
  }
  return state;
}

template <class... Types>
struct Each {
  template <class... More>
  using And = Each<Types..., More...>;

  /// Calls `visit.operator()<T>()` for each type.
  template <class Visit>
  static void run(Visit visit) {
    (visit.template operator()<Types>(), ...);
  }
};

using MergeableTypes =
    Each<Counter, BoundedCounter, Partials<Tally>, GrowSet<std::uint64_t>, GrowSet<std::int32_t>,
         GrowSet<std::int8_t>, GrowSet<std::string>, Set<std::uint64_t>, Set<std::int16_t>,
         Set<std::string>, Max<std::int64_t>, Min<double>, Max<std::string>, Register<std::string>,
         Distinct, TopK<std::string>, Feed<std::string>, Map<std::string, Counter>,
         Map<std::int64_t, Set<std::string>>, Post>;

using AllTypes = MergeableTypes::And<Fifo<std::string>, Unique<std::uint32_t>>;

}  // namespace splitkey::test

template <>
struct splitkey::Codec<splitkey::test::Tally> : splitkey::CustomCodec<splitkey::test::Tally> {
  static std::string name() { return "test.tally"; }

  static std::string to_bytes(const test::Tally& tally) {
    return {reinterpret_cast<const char*>(&tally), sizeof tally};
  }

  static test::Tally from_bytes(std::string_view bytes) {
    test::Tally tally;
    if (bytes.size() != sizeof tally) throw DecodeError("a tally has 16 bytes");
    std::memcpy(&tally, bytes.data(), sizeof tally);
    return tally;
  }
};
