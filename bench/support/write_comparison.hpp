#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "baselines/flushed_counter.hpp"
#include "splitkey/splitkey.hpp"
#include "support/comparison.hpp"

namespace splitkey::bench {

inline constexpr int kAsyncAddCount = 200'000;

/// Times `write()`, after checking that one call raises `read_total()` by `count`.
inline Implementation make_checked_writes(const std::string& name, int count,
                                          const std::function<void()>& write,
                                          const std::function<std::int64_t()>& read_total) {
  const std::int64_t before = read_total();
  write();
  check_result(read_total() == before + count);
  return {name, make_body([=](std::size_t iteration) { return write(), iteration; }),
          static_cast<double>(count)};
}

/// The same for writes to `fixture->likes`.
template <class Fixture>
Implementation make_key_writes(const std::shared_ptr<Fixture>& fixture, int count,
                               const std::function<void()>& write) {
  return make_checked_writes("splitkey", count, write,
                             [=] { return fixture->likes.read().value(); });
}

/// The same for writes to the fixture's baseline counter.
template <class Fixture>
Implementation make_baseline_writes(const std::shared_ptr<Fixture>& fixture,
                                    const std::string& name, int count,
                                    const std::function<void()>& write) {
  return make_checked_writes(name, count, write, [=] { return fixture->read_baseline(); });
}

template <class Fixture>
Implementation make_async_adds(const std::shared_ptr<Fixture>& fixture) {
  return make_key_writes(fixture, kAsyncAddCount, [=] {
    for (int i = 0; i < kAsyncAddCount; ++i) fixture->likes.add_async(1);
    fixture->client.flush();
  });
}

template <class Fixture>
Comparison compare_with_flushed_counter() {
  const auto fixture = std::make_shared<Fixture>();
  const auto counter = std::make_shared<FlushedCounter>(
      [=](std::int64_t amount) { fixture->add_to_baseline(amount); });
  return {
      {make_async_adds(fixture)},
      {make_baseline_writes(fixture, "atomic counter with a periodic flush", kAsyncAddCount, [=] {
        for (int i = 0; i < kAsyncAddCount; ++i) counter->add(1);
        counter->flush();
      })}};
}

}  // namespace splitkey::bench
