#include <fmt/format.h>
#include <malloc.h>

#include <chrono>
#include <future>
#include <map>

#include "splitkey/splitkey.hpp"
#include "support/concurrency.hpp"
#include "support/redis_fixture.hpp"
#include "support/write_comparison.hpp"

namespace splitkey::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Text = std::string;

constexpr const char* kIncrement = "INCRBY baseline 1";
constexpr int kFollowerCount = 1'000'000;

Comparison compare_async_adds() {
  const auto fixture = std::make_shared<RedisFixture>();
  return {{make_async_adds(fixture)},
          {make_baseline_writes(fixture, "pipelined `INCRBY`", kAsyncAddCount,
                                [=] { fixture->run_commands(kIncrement, 0, kAsyncAddCount); })}};
}

Comparison compare_blocking_adds() {
  const auto fixture = std::make_shared<RedisFixture>(64);
  return {{make_key_writes(
              fixture, 64 * 300,
              [=] { run_on_threads(64, 300, [&](std::size_t) { fixture->likes.add(1); }); })},
          {make_baseline_writes(fixture, "64 connections of `INCRBY`", 64 * 300, [=] {
            run_on_threads(64, 300, [&](std::size_t thread) {
              fixture->run_commands(kIncrement, 0, 1, thread);
            });
          })}};
}

Comparison compare_synced_adds() {
  const auto fixture = std::make_shared<RedisFixture>(1, test::Words{});
  const auto likes = connect(fixture->server.url()).key<Counter>("likes");
  return {
      {make_key_writes(fixture, 1, [=] { likes.add(1); })},
      {make_baseline_writes(fixture, "`INCRBY`", 1, [=] { fixture->run_commands(kIncrement); })}};
}

/// Each call is on a key that exists, and that this client does not remember.
Comparison compare_cold_keys(bool is_read) {
  constexpr int kKeyCount = 100'000;
  const auto fixture = std::make_shared<RedisFixture>();
  const auto get_key = [](const Client& client, int index) {
    return client.key<Counter>(fmt::format("c{}", index));
  };
  const Client other = connect(fixture->url);
  for (int i = 0; i < kKeyCount; ++i) get_key(other, i).add_async(1);
  other.flush();
  fixture->run_commands("INCRBY p%d 1", 0, kKeyCount);
  const auto run_candidate = [=](int index) {
    return is_read ? get_key(fixture->client, index).read().value()
                   : (get_key(fixture->client, index).add(1), 0);
  };
  const auto run_baseline = [=](int index) {
    return fixture->run_commands(is_read ? "GET p%d" : "INCRBY p%d 1", index);
  };
  run_candidate(0);
  check_result(run_baseline(0) == get_key(other, 0).read().value());
  const auto get_next_index = [index = std::make_shared<int>()] {
    return *index = (*index + 1) % kKeyCount;
  };
  return {
      {{"splitkey", make_body([=](std::size_t) { return run_candidate(get_next_index()); }), 1}},
      {{is_read ? "`GET`" : "`INCRBY`",
        make_body([=](std::size_t) { return run_baseline(get_next_index()); }), 1}}};
}

Comparison compare_split_reads() {
  const auto fixture = std::make_shared<RedisFixture>();
  fixture->likes.split(16);
  for (int i = 0; i < 16; ++i) fixture->likes.add(1);
  check_result(fixture->likes.read().value() == 16 * fixture->run_commands("INCRBY p%d 1", 0, 16));
  return {{{"splitkey", make_body([=](std::size_t) { return fixture->likes.read().value(); }), 1}},
          {{"pipeline of 16 `GET`s",
            make_body([=](std::size_t) { return fixture->run_commands("GET p%d", 0, 16); }), 1}}};
}

Key<Set<Text>> insert_followers(const Client& client, int count = kFollowerCount) {
  auto followers = client.key<Set<Text>>("followers");
  for (int i = 0; i < count; ++i) followers.insert_async(fmt::format("user{}", i));
  client.flush();
  return followers;
}

Comparison compare_inserts() {
  constexpr int kCount = 300'000;
  const auto fixture = std::make_shared<RedisFixture>();
  const auto run_candidate = [=](std::size_t) {
    fixture->server.ask({"FLUSHALL", "ASYNC"});
    return static_cast<std::int64_t>(insert_followers(connect(fixture->url), kCount).size());
  };
  const auto run_baseline = [=](std::size_t) {
    fixture->server.ask({"FLUSHALL", "ASYNC"});
    fixture->run_commands("SADD baseline user%d", 0, kCount);
    return fixture->run_commands("SCARD baseline");
  };
  check_result(run_candidate(0) == run_baseline(0));
  return {{{"splitkey", make_body(run_candidate), kCount}},
          {{"pipelined `SADD`", make_body(run_baseline), kCount}}};
}

Metric measure_server_time() {
  constexpr int kCallCount = 2'000;
  const RedisFixture fixture(64);
  const auto measure_microseconds = [&](auto write) {
    const double before = fixture.get_cpu_seconds();
    run_on_threads(64, kCallCount, write);
    return (fixture.get_cpu_seconds() - before) * 1e6 / 64 / kCallCount;
  };
  const double candidate = measure_microseconds([&](std::size_t) { fixture.likes.add(1); });
  const double baseline = measure_microseconds(
      [&](std::size_t thread) { fixture.run_commands(kIncrement, 0, 1, thread); });
  return {fmt::format("{:.2f} µs, {:.3f} of `INCRBY`'s", candidate, candidate / baseline),
          "at most 0.1", candidate / baseline <= 0.1};
}

Metric measure_balance() {
  const test::RedisCluster cluster(8, 0, test::make_stock_options());
  const Client client = connect(cluster.url() + kRelaxed);
  double max_load = 0;
  for (const std::size_t sub_key_count : {8U, 16U}) {
    const auto likes = client.key<Counter>(fmt::format("likes{}", sub_key_count));
    likes.split(sub_key_count);
    for (const auto& node : cluster.nodes) node.ask({"CONFIG", "RESETSTAT"});
    for (int i = 0; i < 8'000; ++i) likes.add(1);
    for (const auto& node : cluster.nodes)
      max_load = std::max(max_load, node.info("cmdstat_evalsha:calls") / 1'000);
  }
  return {fmt::format("{:.3f}", max_load), "at most 1.05", max_load <= 1.05};
}

Metric measure_resize_latency() {
  const test::RedisCluster cluster(3, 0, test::make_stock_options());
  const auto followers = insert_followers(connect(cluster.url() + kRelaxed + "&hot=off"));
  auto resize = std::async(std::launch::async, [&] {
    for (const std::size_t sub_key_count : {16U, 100U, 1U})
      connect(cluster.url() + kRelaxed).split("followers", sub_key_count);
  });
  std::chrono::duration<double> max_latency{0};
  for (int i = 0; resize.wait_for(std::chrono::seconds{0}) != std::future_status::ready; ++i) {
    const Text member = fmt::format("user{}", i % kFollowerCount);
    const Clock::time_point start = Clock::now();
    followers.insert(member);
    max_latency = std::max<std::chrono::duration<double>>(max_latency, Clock::now() - start);
    check_result(followers.size() == kFollowerCount);
  }
  resize.get();
  return {fmt::format("{:.2f} s", max_latency.count()), "at most 1 s", max_latency.count() <= 1};
}

Metric measure_stored_bytes() {
  constexpr int kCount = 100'000;
  const RedisFixture fixture;
  fixture.likes.add(1);
  const auto measure_growth = [&](auto fill) {
    const double before = fixture.server.info("used_memory");
    fill();
    return (fixture.server.info("used_memory") - before) / kCount;
  };
  const double counter = measure_growth([&] {
    for (int i = 0; i < kCount; ++i)
      fixture.client.key<Counter>(fmt::format("post:{}", i)).add_async(1);
    fixture.client.flush();
  });
  const double plain_counter =
      measure_growth([&] { fixture.run_commands("INCRBY post:%d 1", 0, kCount); });
  const double member = measure_growth([&] { insert_followers(connect(fixture.url), kCount); });
  const double plain_member =
      measure_growth([&] { fixture.run_commands("SADD baseline user%d", 0, kCount); });
  return {fmt::format("counter {:.0f} (plain {:.0f}); set member {:.0f} (plain {:.0f})", counter,
                      plain_counter, member, plain_member)};
}

Metric measure_client_memory() {
  constexpr int kStep = 200'000;
  const RedisFixture fixture;
  const std::size_t before = mallinfo2().uordblks;
  std::map<bool, std::size_t> peaks;
  for (int i = 1; i <= 10 * kStep; ++i) {
    fixture.client.key<Counter>(fmt::format("post:{}", i)).add_async(1);
    if (i % 10'007 == 0)
      peaks[i > kStep] = std::max(peaks[i > kStep], mallinfo2().uordblks - before);
  }
  fixture.client.flush();
  return {fmt::format("{} MB for 200k keys, {} MB for 2M", peaks[false] >> 20, peaks[true] >> 20)};
}

}  // namespace

void register_redis_benchmarks() {
  register_comparison("Redis: `add_async` on one key", 0.5,
                      compare_with_flushed_counter<RedisFixture>);
  register_comparison("Redis: the same, against the store's batching", 20, compare_async_adds);
  register_comparison("Redis: blocking `add` from 64 threads", 2, compare_blocking_adds);
  register_comparison("Redis: blocking `add` with `appendfsync always`", 0.67, compare_synced_adds);
  register_comparison("Redis: blocking `add` to a cold key", 0.67,
                      [] { return compare_cold_keys(false); });
  register_comparison("Redis: `read` of a cold key", 0.67, [] { return compare_cold_keys(true); });
  register_comparison("Redis: `read` of 16 sub-keys", 0.67, compare_split_reads);
  register_comparison("Redis: `insert_async` of 300k followers", 1, compare_inserts);
  register_metric("Redis: server CPU time per write, with 64 threads", measure_server_time);
  register_metric("Redis: load of the busiest of 8 nodes over the mean, with 8 or 16 sub-keys",
                  measure_balance);
  register_metric("Redis: longest write while a set of 1M is resized", measure_resize_latency);
  register_metric("Redis: bytes stored", measure_stored_bytes);
  register_metric("Redis: peak client heap", measure_client_memory);
}

}  // namespace splitkey::bench
