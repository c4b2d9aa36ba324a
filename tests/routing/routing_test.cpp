#include <catch2/catch.hpp>
#include <map>
#include <set>

#include "routing/names.hpp"
#include "routing/plan.hpp"
#include "support/property.hpp"

namespace splitkey::detail {
namespace {

TEST_CASE("every hash has one row, for any number of rows") {
  for (std::size_t count = 1; count <= 1024; ++count) {
    const std::vector<Row> rows = linear_rows(count);
    REQUIRE(rows.size() == count);
    Position covered = 0;
    for (const Row& row : rows) {
      REQUIRE(std::exchange(covered, row.stop()) == row.start());
      REQUIRE(rows[owner_of(rows, position_of(row.index + (std::uint64_t{77} << row.depth)))] ==
              row);
    }
    REQUIRE(covered == kEndPosition);
  }
}

TEST_CASE("no two keys share a row's name") {
  std::set<std::string> names;
  for (const char* key :
       {"bob7", "bob70", "post:1", "post:1:0", "post:1/0/1", "{a}", "%7Ba%7D", "#{0}a/0/1", "a"}) {
    for (const std::size_t count : {1U, 2U, 16U}) {
      for (const Row& row : linear_rows(count)) REQUIRE(names.insert(row_name(key, row)).second);
    }
  }
}

TEST_CASE("a row's name gives back its key and place, and has one pair of braces") {
  test::check_property(
      [](const std::string& text, std::uint8_t index, std::uint16_t tag, bool root) {
        const std::string key = text + "{/%}";
        const Row row = root ? Row{} : Row{index, 8, tag};
        const std::string name = row_name(key, row);
        RC_ASSERT(std::ranges::count(name, '{') == 1 && std::ranges::count(name, '}') == 1);
        RC_ASSERT(parse_row_name(name).value().key == key);
        RC_ASSERT(static_cast<bool>(parse_row_name(name).value().row == row));
      });
  for (const char* foreign : {"", "#", "plain", "{a}x", "#{1}a", "{%}"})
    CHECK_FALSE(parse_row_name(foreign));
}

TEST_CASE("rows are spread evenly over the nodes, and stay put while they are") {
  const Topology topology{8,
                          [](std::string_view name) { return std::to_string(hash_of(name) % 8); }};
  std::vector<Row> present{Row{}};
  for (const std::size_t count : {8U, 16U, 10U, 100U, 3U}) {
    std::vector<Row> rows = linear_rows(count);
    place("post", rows, present, topology);
    std::map<std::string, std::size_t> loads;
    for (const Row& row : rows)
      CHECK(++loads[topology.node_of(row_name("post", row))] <= (count + 7) / 8);
    present = rows;
    place("post", rows, present, topology);
    CHECK(rows == present);
  }
}

TEST_CASE("a move takes only the rows that change, and stops at its budget") {
  const std::vector<Row> rows = linear_rows(10);
  const std::vector<std::uint64_t> cells(10, 100);
  const Move one = next_move({rows, cells}, linear_rows(11), 1'000);
  CHECK(one.sources == std::vector{Row{2, 3}});
  CHECK(one.targets == std::vector{Row{2, 4}, Row{10, 4}});
  CHECK(next_move({rows, cells}, linear_rows(64), 250).sources.size() == 3);
  CHECK(next_move({rows, cells}, rows, 250).empty());
  CHECK(quarter_large(linear_rows(1), {rows, cells}, 100).size() == 16);
  CHECK(quarter_large(linear_rows(1), {rows, cells}, 1'000).size() == 1);
}

}  // namespace
}  // namespace splitkey::detail
