#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <ranges>
#include <set>
#include <string>
#include <thread>

#include "splitkey/types/detail/member_set.hpp"
#include "splitkey/types/feed.hpp"

namespace splitkey::test {
namespace {

using detail::MemberTree;

/// Sizes vary from empty to more than a leaf's limit of text.
std::string make_text(std::uint64_t number) {
  if (number == 0) return "";
  return std::to_string(number) + std::string(number % 499 == 0 ? 40'000 : number % 40, '\0');
}

/// A record that is so large that trees of a few thousand have several levels.
struct WideLayout {
  struct alignas(128) Record {
    std::uint64_t key;
    std::string payload = std::string(20, 'x');
    char padding[400] = {};
  };
  static constexpr std::size_t kInlineCapacity = 0;

  static std::uint64_t get_key(const Record& record) { return record.key; }
};

template <class Layout, class MakeKey>
void check_against_model(MakeKey make_key) {
  using Tree = detail::Tree<Layout>;
  using Model = std::set<decltype(make_key(0))>;
  const auto check_equal = [](const Tree& tree, const Model& model) {
    REQUIRE(tree.size() == model.size());
    REQUIRE(std::ranges::equal(tree.get_records(), model, {}, Layout::get_key));
    REQUIRE(std::ranges::equal(tree.get_records() | std::views::reverse,
                               model | std::views::reverse, {}, Layout::get_key));
  };
  std::mt19937_64 random(1);
  Tree tree;
  Model model;
  for (int round = 0; round < 60; ++round) {
    const Tree snapshot = round % 2 == 0 ? tree : Tree();
    const Model snapshot_model = round % 2 == 0 ? model : Model();
    const std::uint64_t first = random() % 30'000;
    const bool is_insert = round < 40 && round % 3 != 2;
    for (std::uint64_t i = 0, count = random() % 8'000; i < count; ++i) {
      const std::uint64_t number = round % 5 == 0   ? first + i
                                   : round % 5 == 1 ? first - i
                                                    : random();
      const auto key = make_key(number % 30'000);
      const bool is_changed = is_insert ? tree.insert_if_absent({key}) : tree.erase_key(key);
      if (is_changed != (is_insert ? model.insert(key).second : model.erase(key) == 1))
        FAIL("key " << key);
    }
    check_equal(tree, model);
    check_equal(snapshot, snapshot_model);
  }
  for (const auto& key : model) tree.erase_key(key);
  check_equal(tree, {});
  CHECK(tree.get_root() == nullptr);
}

TEST_CASE("a tree behaves as std::set, and its copies do not change") {
  const auto make_integer = [](std::uint64_t number) { return number; };
  check_against_model<detail::MemberLayout<std::uint64_t>>(make_integer);
  check_against_model<WideLayout>(make_integer);
  check_against_model<detail::MemberLayout<std::string>>(make_text);
}

TEST_CASE("texts in leaves compare as std::string_view does") {
  std::set<std::string> texts;
  for (std::size_t size = 0; size < 36; ++size) {
    for (const char fill : {'\0', 'a', '\xff'}) {
      for (const char last : {'\0', '\x10', '\xff'})
        texts.insert("prefix" + std::string(size, fill) + last);
    }
  }
  texts.insert("prefix");
  const auto tree = detail::build_tree<detail::MemberLayout<std::string>>(texts);
  const std::vector<std::string_view> views(tree.get_records().begin(), tree.get_records().end());
  for (const std::string_view a : views) {
    for (const std::string_view b : views) {
      detail::TextComparator wide;
      detail::TextComparator narrow;
      wide.set_bounds(views.front(), a, b, views.back());
      narrow.set_bounds(a, a, b, b);
      for (const detail::Order order : {wide.compare(a, b), narrow.compare(a, b)}) {
        if (order.is_less != detail::to_mask(a < b) || order.is_greater != detail::to_mask(b < a))
          FAIL(a << " and " << b);
      }
    }
  }
}

TEST_CASE("merged trees of texts of any size hold the union, and can then be changed") {
  const std::uint64_t size = GENERATE(0U, 1U, 9U, 40U, 700U, 20'000U);
  const std::uint64_t run_size = GENERATE(1U, 50U);
  std::mt19937_64 random(size);
  std::array<MemberTree<std::string>, 2> trees;
  std::set<std::string> expected;
  for (std::uint64_t i = 0; i < size; ++i) expected.insert(make_text(random() % (2 * size)));
  std::uint64_t index = 0;
  std::uint64_t sides = 0;
  for (const std::string& text : expected) {
    if (index++ % run_size == 0) sides = 1 + random() % 3;
    for (std::size_t side = 0; side < 2; ++side) {
      if ((sides >> side & 1) != 0) trees.at(side).insert_if_absent(text);
    }
  }
  detail::assign_merge(trees[0], trees[0], trees[1], detail::MemberPolicy<std::string>{});
  REQUIRE(std::ranges::equal(trees[0].get_records(), expected));
  for (std::uint64_t i = 0; i < size; ++i) {
    const std::string text = make_text(random() % (4 * size));
    const bool is_changed = i % 3 == 0 ? trees[0].erase_key(text) : trees[0].insert_if_absent(text);
    if (is_changed != (i % 3 == 0 ? expected.erase(text) == 1 : expected.insert(text).second))
      FAIL("text " << i);
  }
  CHECK(std::ranges::equal(trees[0].get_records(), expected));
}

TEST_CASE("replacing short texts with long ones splits their leaves") {
  using Layout = detail::FeedLayout<std::string>;
  detail::Tree<Layout> tree;
  for (const std::string& text : {std::string(), std::string(9'000, 'x')}) {
    for (std::int64_t time = 0; time < 500; ++time)
      tree.upsert({{time, 0}, text}, detail::FeedPolicy<std::string>::is_preferred);
  }
  CHECK(tree.size() == 500);
  tree.for_each_leaf([](auto records, const detail::Node*) {
    CHECK(detail::get_text_size<Layout>(records) == 9'000 * records.size());
    CHECK(9'000 * records.size() <= detail::Tree<Layout>::kMaxLeafTextSize);
  });
}

TEST_CASE("a merge shares the leaves that it does not change") {
  MemberTree<std::string> left;
  MemberTree<std::string> right;
  for (int i = 10'000; i < 30'000; ++i) left.insert_if_absent(std::to_string(i));
  for (int i = 20'000; i < 40'000; ++i) right.insert_if_absent(std::to_string(i));
  MemberTree<std::string> merged;
  detail::assign_merge(merged, left, right, detail::MemberPolicy<std::string>{});
  std::size_t shared_count = 0;
  merged.for_each_leaf([&](auto records, const detail::Node* leaf) {
    shared_count += leaf->is_shared() ? records.size() : 0;
  });
  CHECK(merged.size() == 30'000);
  CHECK(shared_count > 29'000);
}

TEST_CASE("threads may iterate over one tree, and change their own copies of it", "[threads]") {
  MemberTree<std::string> tree;
  for (int i = 0; i < 5'000; ++i) tree.insert_if_absent(std::to_string(i));
  std::array<std::size_t, 4> sizes{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(sizes.size());
    for (std::size_t& size : sizes) {
      threads.emplace_back([&] {
        MemberTree<std::string> copy = tree;
        for (const std::string& member : tree) copy.insert_if_absent(member + "x");
        size = copy.size();
      });
    }
  }
  CHECK(sizes == std::array<std::size_t, 4>{10'000, 10'000, 10'000, 10'000});
}

}  // namespace
}  // namespace splitkey::test
