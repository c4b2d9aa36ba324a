#include "splitkey/wire/merge_operator.hpp"

#include <rocksdb/db.h>

#include <catch2/catch.hpp>

#include "stores/rocks/open_db.hpp"
#include "support/files.hpp"

namespace splitkey::test {
namespace {

using Operator = MergeOperator<Counter>;

std::unique_ptr<rocksdb::DB> open(const Scratch& folder) {
  rocksdb::Options options;
  options.create_if_missing = true;
  Operator::install(options);
  std::unique_ptr<rocksdb::DB> db;
  REQUIRE(detail::open_db(options, folder.path(), db).ok());
  return db;
}

void add_ones(rocksdb::DB& db, int count) {
  Counter mine;
  const Lane lane = Lane::fresh();
  for (int i = 0; i < count; ++i) {
    Counter delta;
    mine.add(lane, 1, &delta);
    REQUIRE(db.Merge({}, "likes", Operator::to_value(delta)).ok());
  }
}

TEST_CASE("100 merge operands are 100 after reopening and compacting") {
  const Scratch folder;
  for (int i = 0; i < 4; ++i) add_ones(*open(folder), 25);
  const auto db = open(folder);
  REQUIRE(db->CompactRange({}, nullptr, nullptr).ok());
  std::string value;
  REQUIRE(db->Get({}, "likes", &value).ok());
  CHECK(Operator::from_value(value).value() == 100);
}

TEST_CASE("a corrupt operand is reported, not read as zero") {
  const Scratch folder;
  const auto db = open(folder);
  add_ones(*db, 3);
  REQUIRE(db->Merge({}, "likes", "not a message...").ok());
  add_ones(*db, 100);
  std::string value;
  CHECK(db->Get({}, "likes", &value).IsCorruption());
}

bool is_reported_as_corrupt(rocksdb::DB& db, const char* key) try {
  std::string value;
  const rocksdb::Status status = db.Get({}, key, &value);
  if (status.ok()) static_cast<void>(Operator::from_value(value));
  return status.IsCorruption();
} catch (const DecodeError&) {
  return true;
}

TEST_CASE("an invalid operand harms only its key, through flushes, compactions and reopening") {
  const Scratch directory;
  auto db = open(directory);
  Counter five;
  five.add(Lane{1}, 5);
  add_ones(*db, 3);
  if (GENERATE(true, false)) REQUIRE(db->Put({}, "bad", Operator::to_value({})).ok());
  REQUIRE(db->Merge({}, "bad", "not a message...").ok());
  REQUIRE(db->Merge({}, "bad", Operator::to_value(five)).ok());
  if (GENERATE(true, false)) CHECK(db->Flush({}).ok());
  CHECK(is_reported_as_corrupt(*db, "bad"));
  db.reset();

  db = open(directory);
  CHECK(is_reported_as_corrupt(*db, "bad"));
  add_ones(*db, 3);
  CHECK(db->CompactRange({}, nullptr, nullptr).ok());
  for (int i = 0; i < 100; ++i) REQUIRE(db->Merge({}, "bad", Operator::to_value(five)).ok());
  CHECK(db->CompactRange({}, nullptr, nullptr).ok());
  CHECK(is_reported_as_corrupt(*db, "bad"));
  std::string value;
  REQUIRE(db->Get({}, "likes", &value).ok());
  CHECK(Operator::from_value(value).value() == 6);
#if ROCKSDB_MAJOR < 8
  REQUIRE(db->Get({}, "bad", &value).ok());
  CHECK(Operator::salvage_value(value) == five);
#endif
  REQUIRE(db->Put({}, "bad", Operator::to_value(five)).ok());
  CHECK_FALSE(is_reported_as_corrupt(*db, "bad"));
}

}  // namespace
}  // namespace splitkey::test
