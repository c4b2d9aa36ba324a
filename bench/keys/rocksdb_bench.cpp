#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/merge_operator.h>

#include <cstring>

#include "stores/rocks/open_db.hpp"
#include "support/concurrency.hpp"
#include "support/files.hpp"
#include "support/write_comparison.hpp"

namespace splitkey::bench {
namespace {

void check_status(const rocksdb::Status& status) {
  if (!status.ok()) throw StoreError(status.ToString());
}

/// One counter in splitkey, and one in a plain RocksDB with its built-in adding operator.
struct RocksDbFixture {
  RocksDbFixture() {
    rocksdb::Options options;
    options.create_if_missing = true;
    check_status(
        rocksdb::MergeOperator::CreateFromString({}, "uint64add", &options.merge_operator));
    check_status(detail::open_db(options, directory.path("baseline"), database));
    check_status(database->Put({}, "likes", std::string(8, '\0')));
  }

  /// One synced `WriteBatch` of `count` merges.
  void add_to_baseline(std::int64_t amount, int count = 1) const {
    rocksdb::WriteBatch batch;
    for (int i = 0; i < count; ++i)
      check_status(batch.Merge("likes", {reinterpret_cast<const char*>(&amount), sizeof amount}));
    rocksdb::WriteOptions options;
    options.sync = true;
    check_status(database->Write(options, &batch));
  }

  [[nodiscard]] std::int64_t read_baseline() const {
    rocksdb::PinnableSlice value;
    check_status(database->Get({}, database->DefaultColumnFamily(), "likes", &value));
    std::int64_t total = 0;
    std::memcpy(&total, value.data(), sizeof total);
    return total;
  }

  test::Scratch directory;
  Client client = connect("rocksdb:" + directory.path("splitkey"));
  Key<Counter> likes = client.key<Counter>("likes");
  std::unique_ptr<rocksdb::DB> database;
};

Comparison compare_async_adds() {
  const auto fixture = std::make_shared<RocksDbFixture>();
  return {{make_async_adds(fixture)},
          {make_baseline_writes(fixture, "`WriteBatch` of `Merge`s", kAsyncAddCount,
                                [=] { fixture->add_to_baseline(1, kAsyncAddCount); })}};
}

Comparison compare_two_threads() {
  constexpr int kAddCount = 2'000'000;
  const auto fixture = std::make_shared<RocksDbFixture>();
  const auto make_adds = [=](int thread_count) {
    return make_key_writes(fixture, kAddCount, [=] {
      run_on_threads(thread_count, kAddCount / thread_count,
                     [&](std::size_t) { fixture->likes.add_async(1); });
      fixture->client.flush();
    });
  };
  Comparison comparison{{make_adds(2)}, {make_adds(1)}};
  comparison.baselines.front().name = "one thread";
  return comparison;
}

Comparison compare_blocking_adds() {
  const auto fixture = std::make_shared<RocksDbFixture>();
  return {{make_key_writes(
              fixture, 16 * 200,
              [=] { run_on_threads(16, 200, [&](std::size_t) { fixture->likes.add(1); }); })},
          {make_baseline_writes(fixture, "synced `Merge`", 16 * 200, [=] {
            run_on_threads(16, 200, [&](std::size_t) { fixture->add_to_baseline(1); });
          })}};
}

Comparison compare_reads() {
  const auto fixture = std::make_shared<RocksDbFixture>();
  fixture->likes.add(0);
  check_result(fixture->likes.read().value() == fixture->read_baseline());
  return {{{"splitkey", make_body([=](std::size_t) { return fixture->likes.read().value(); }), 1}},
          {{"`Get`", make_body([=](std::size_t) { return fixture->read_baseline(); }), 1}}};
}

}  // namespace

void register_rocksdb_benchmarks() {
  register_comparison("RocksDB: `add_async` on one key", 0.5,
                      compare_with_flushed_counter<RocksDbFixture>);
  register_comparison("RocksDB: the same, against the store's batching", 20, compare_async_adds);
  register_comparison("RocksDB: the same, from two threads", 1, compare_two_threads);
  register_comparison("RocksDB: blocking `add` from 16 threads", 1, compare_blocking_adds);
  register_comparison("RocksDB: `read` of a counter", 0.5, compare_reads);
}

}  // namespace splitkey::bench
