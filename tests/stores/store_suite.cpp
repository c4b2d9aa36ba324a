#include <catch2/catch.hpp>
#include <limits>
#include <map>
#include <random>
#include <set>

#include "support/test_store.hpp"
#include "support/threads.hpp"

namespace splitkey::detail {
namespace {

using Kind = CellOp::Kind;
using Cells = std::map<std::string, std::string>;
using Sums = std::vector<std::optional<std::int64_t>>;
using namespace std::string_literals;

CellOp add(std::int64_t amount, std::int64_t limit = CellOp::kNoLimit) {
  return {Kind::add, "0", {}, amount, limit};
}

class StoreTest {
 public:
  template <class Step>
  Reply ask(Step step, const std::string& row = "{row}") {
    const Request request{row, std::move(step), ordered};
    Reply reply = store->run({&request, 1}, std::chrono::seconds{20}).front();
    if (!reply.answered()) throw StoreError(reply.error);
    return reply;
  }

  Reply write(std::vector<CellOp> ops, std::uint64_t generation = 1) {
    return ask(step::Write{generation, 1, ++sequence, std::move(ops)});
  }

  Cells cells() {
    Cells all;
    std::string cursor;
    do {
      const Reply page = ask(step::ReadPage{cursor, 7});
      for (const Cell& cell : page.cells) all[cell.field] = cell.value;
      cursor = page.cursor;
    } while (!cursor.empty());
    return all;
  }

  test::TestStore place;
  std::shared_ptr<Store> store = place.store();
  std::uint64_t sequence = 100;
  bool ordered = false;
};

TEST_CASE_METHOD(StoreTest, "an absent row is open and empty, and looking does not make it") {
  for (const Reply& reply :
       {ask(step::ReadAll{}), ask(step::Direct{}), ask(step::ReadNewest{"", 5}), ask(step::Drop{1}),
        ask(step::Seal{2})}) {
    CHECK(reply.header.is(RowState::open, 1));
    CHECK(reply.cells.empty());
  }
  CHECK(write({add(1)}, 2).status == Status::refused);
  CHECK(store->scan("").empty());
}

TEST_CASE_METHOD(StoreTest, "cell operations do what they do to a plain map") {
  ordered = GENERATE(false, true) && place.holds_members();
  std::mt19937_64 random(5);
  Cells model;
  const auto bytes = [&] {
    return std::string(random() % 3, "\0a\xff"[random() % 3]) +
           std::string(random() % 2, "\0Z\x80"[random() % 3]);
  };
  std::uint64_t version = 0;
  for (int round = 0; round < 150; ++round) {
    std::vector<CellOp> ops(1 + random() % 12);
    for (CellOp& op : ops) {
      op = {static_cast<Kind>(random() % 4), bytes(), bytes()};
      std::string& value = model.try_emplace(op.field, op.value).first->second;
      if (op.kind == Kind::put) value = op.value;
      if (op.kind == Kind::keep_greater) value = std::max(value, op.value);
      if (op.kind == Kind::keep_lesser) value = std::min(value, op.value);
      if (op.kind == Kind::erase) model.erase(op.field);
    }
    version += ops.size();
    const Reply reply = write(ops);
    REQUIRE(reply.header.cells == model.size());
    REQUIRE(reply.header.version == version);
    REQUIRE(cells() == model);
    REQUIRE(ask(step::ReadAll{}).cells.size() == model.size());
    const std::string field = bytes();
    REQUIRE(ask(step::ReadFields{{field}}).cells.size() == model.count(field));
    if (!ordered) continue;
    std::vector<Cell> newest;
    for (auto at = model.rbegin(); at != model.rend() && newest.size() < 4; ++at) {
      if (at->second != kTombstone && (field.empty() || at->first < field))
        newest.push_back({at->first, at->second});
    }
    REQUIRE(ask(step::ReadNewest{field, 4}).cells == newest);
  }
}

TEST_CASE_METHOD(StoreTest, "adds are exact to the last digit, and stop at their limits") {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  CHECK(write({add(-1, 10)}).header.cells == 0);
  CHECK(write({add(9007199254740993), add(kMost), add(-9007199254740993)}).sums ==
        Sums{9007199254740993, {}, 0});
  CHECK(write({add(-kMost), add(-1), add(-1), add(kMost), add(1)}).sums ==
        Sums{-kMost, -kMost - 1, {}, -1, 0});
  CHECK(write({add(5, 5), add(1, 5), add(-6, 5), add(-5, 5)}).sums == Sums{5, {}, {}, 0});
  CHECK(write({add(kMost), add(-1, 5), add(1, 5)}).sums == Sums{kMost, kMost - 1, {}});
}

TEST_CASE_METHOD(StoreTest, "a batch of tens of thousands applies whole") {
  ordered = GENERATE(false, true) && place.holds_members();
  std::vector<CellOp> ops;
  ops.reserve(30'000);
  for (int i = 0; i < 30'000; ++i)
    ops.push_back({i < 20'000 ? Kind::put : Kind::erase, std::to_string(i % 20'000)});
  CHECK(write(ops).header.cells == 10'000);
}

TEST_CASE_METHOD(StoreTest, "a repeat gets its first answer, even after the row has moved on") {
  const step::Write first{1, 7, 50, {add(3), add(-9, 5)}, 2};
  CHECK(ask(first).sums == Sums{3, {}});
  write({add(10)});
  const Reply repeat = ask(first);
  CHECK(repeat.sums == Sums{3, {}});
  CHECK(repeat.header.writes == 2);
  CHECK(cells() == Cells{{"0", "13"}});
  CHECK(ask(step::Write{1, 7, 49, {add(1)}}).status == Status::forgotten);
  ask(step::Seal{1});
  ask(step::Drop{1});
  ask(step::Fill{5, {}});
  CHECK(ask(first).sums == Sums{3, {}});
  CHECK(ask(step::Write{1, 7, 51, {add(1)}}).status == Status::refused);
}

TEST_CASE_METHOD(StoreTest, "a batch whose mark was pruned is never applied again") {
  const step::Write old{1, 7, 50, {add(1)}};
  ask(old);
  step::Write pruning{1, 8, 90, {add(1)}};
  SECTION("by age") { pruning.forget_before = 51; }
  SECTION("by number") { pruning.most_marks = 1; }
  CHECK(ask(pruning).header.forgotten == 50);
  CHECK(ask(old).status == Status::forgotten);
  CHECK(ask(pruning).sums == Sums{2});
  CHECK(ask(step::Write{1, 7, 51, {add(1)}}).sums == Sums{3});
}

TEST_CASE_METHOD(StoreTest, "the first write records a directory, which later claims must match") {
  CHECK(ask(step::Write{1, 1, 1, {add(1)}, 1, {}, "counter\n", "counter\nA"}).header.directory ==
        "counter\nA");
  CHECK(ask(step::Write{1, 1, 2, {add(1)}, 1, {}, "counter\n", "counter\nB"}).header.directory ==
        "counter\nA");
  const Reply refusal = ask(step::Write{1, 1, 3, {add(1)}, 1, {}, "set\n", "set\nC"});
  CHECK(refusal.status == Status::refused);
  CHECK(refusal.header.directory == "counter\nA");
  CHECK(ask(step::Direct{"counter\nB", "x"}).status == Status::conflict);
  CHECK(ask(step::Direct{"counter\nA", "x\0y"s}).header.directory == "x\0y"s);
}

TEST_CASE_METHOD(StoreTest, "a write against an old version conflicts") {
  CHECK(ask(step::Write{1, 1, 1, {add(1)}, 1, 0}).status == Status::done);
  CHECK(ask(step::Write{1, 2, 1, {add(1)}, 1, 0}).status == Status::conflict);
  CHECK(ask(step::Write{1, 2, 2, {add(1)}, 1, 1}).sums == Sums{2});
}

TEST_CASE_METHOD(StoreTest, "each step of a move acts only in its own state and generation") {
  ordered = GENERATE(false, true) && place.holds_members();
  ask(step::Direct{"", "kept"});
  write({{Kind::put, "old", "1"}});
  CHECK(ask(step::Drop{1}).header.is(RowState::open, 1));
  CHECK(ask(step::Seal{1}).header.is(RowState::sealed, 1));
  CHECK(write({add(1)}).status == Status::refused);
  CHECK(cells() == Cells{{"old", "1"}});

  CHECK(ask(step::Fill{3, {{"a", "1"}}}).header.is(RowState::filling, 3));
  CHECK(write({add(1)}, 3).status == Status::refused);
  ask(step::Fill{2, {{"late", "1"}}});
  ask(step::Drop{1});
  CHECK(ask(step::Open{3, 2, 40}).header.is(RowState::filling, 3));
  ask(step::Fill{3, {{"a", "1"}, {"b", "2"}}});
  CHECK(ask(step::Open{3, 2, 40}).header.is(RowState::open, 3));
  CHECK(write({{Kind::put, "a", "9"}}, 3).header.version == 41);
  ask(step::Fill{3, {{"a", "1"}}});
  CHECK(ask(step::Open{3, 2, 40}).header.version == 41);
  CHECK(ask(step::Seal{1}).header.is(RowState::open, 3));
  CHECK(cells() == Cells{{"a", "9"}, {"b", "2"}});
  CHECK(ask(step::ReadNewest{"", 9}).cells.size() == (ordered ? 2 : 0));

  ask(step::Seal{3});
  const Header dropped = ask(step::Drop{3}).header;
  CHECK(dropped.is(RowState::dropped, 3));
  CHECK(dropped.cells == 0);
  CHECK(dropped.directory == "kept");
  CHECK(cells().empty());
  CHECK(ask(step::ReadNewest{"", 9}).cells.empty());
}

TEST_CASE_METHOD(StoreTest, "a row stays sealed until its last page is dropped") {
  ordered = GENERATE(false, true) && place.holds_members();
  std::vector<CellOp> ops;
  ops.reserve(1'000);
  for (int i = 0; i < 1'000; ++i) ops.push_back({Kind::put, std::to_string(i), "v"});
  write(ops);
  ask(step::Seal{1});
  int page_count = 1;
  Reply reply = ask(step::Drop{1, 200});
  for (; reply.header.is(RowState::sealed, 1); ++page_count) {
    CHECK(reply.header.cells == cells().size());
    reply = ask(step::Drop{1, 200, reply.cursor});
  }
  CHECK(page_count >= 4);
  CHECK(reply.header.is(RowState::dropped, 1));
  CHECK(cells().empty());
  CHECK(ask(step::ReadNewest{"", 9}).cells.empty());
}

TEST_CASE_METHOD(StoreTest, "a scan finds rows by a prefix of any bytes") {
  const std::set<std::string> rows{"{a*}",  "{a*b}", "{ab}",     "{a\0\xff}"s,
                                   "{[a]}", "{\\}",  "#{1}a/0/1"};
  ordered = place.holds_members();
  for (const std::string& row : rows) ask(step::Write{1, 1, 1, {{Kind::put, "f", "v"}}}, row);
  const auto found = [&](const std::string& prefix) {
    const std::vector<std::string> names = store->scan(prefix);
    return std::set(names.begin(), names.end());
  };
  CHECK(found("") == rows);
  CHECK(found("{a*") == std::set{"{a*}"s, "{a*b}"s});
  CHECK(found("{a\0\xff"s) == std::set{"{a\0\xff}"s});
  CHECK(found("{[") == std::set{"{[a]}"s});
  CHECK(found("{\\") == std::set{"{\\}"s});
}

TEST_CASE_METHOD(StoreTest, "writes from many threads all count") {
  test::in_parallel(8, [&](int thread) {
    for (std::uint64_t i = 1; i <= 100; ++i)
      ask(step::Write{1, static_cast<std::uint64_t>(thread), i, {add(1)}});
  });
  CHECK(cells() == Cells{{"0", "800"}});
}

}  // namespace
}  // namespace splitkey::detail
