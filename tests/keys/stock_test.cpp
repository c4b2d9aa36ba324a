#include <atomic>
#include <catch2/catch.hpp>

#include "keys/reshape.hpp"
#include "routing/names.hpp"
#include "support/intercepting_store.hpp"
#include "support/test_store.hpp"
#include "support/threads.hpp"
#include "support/waiting.hpp"

namespace splitkey::test {
namespace {

TEST_CASE_METHOD(TestStore, "stock that is added after a split stays split") {
  client().key<BoundedCounter>("sale").split(8);
  client().key<BoundedCounter>("sale").add(1'000'000);
  for (int i = 0; i < 16; ++i) CHECK(client().key<BoundedCounter>("sale").try_take());
  const auto sale = client().key<BoundedCounter>("sale");
  CHECK(sale.sub_keys() == 8);
  CHECK(sale.read().value() == 999'984);
  for (const BoundedCounter& share : sale.partials()) CHECK(share.value() > 100'000);
}

TEST_CASE_METHOD(TestStore,
                 "stock that drains from one sub-key stays split until nearly sold out") {
  const auto sale = client().key<BoundedCounter>("sale", Router::by_hash(1));
  sale.add(100);
  sale.split(4);
  for (int remaining = 100; remaining > 0; --remaining) {
    if (remaining >= 16) REQUIRE(sale.sub_keys() == 4);
    REQUIRE(sale.try_take());
  }
  CHECK_FALSE(sale.try_take());
  CHECK(sale.sub_keys() == 1);
}

TEST_CASE_METHOD(TestStore, "a take of more than one sub-key holds leaves plentiful stock split") {
  const auto sale = client().key<BoundedCounter>("sale");
  sale.add(1'000);
  sale.split(4);
  CHECK_FALSE(sale.try_take(1'001));
  CHECK(sale.sub_keys() == 4);
  CHECK(sale.try_take(600));
  CHECK(sale.sub_keys() == 4);
  CHECK(sale.try_take(395));
  CHECK(sale.sub_keys() == 1);
  CHECK(sale.read().value() == 5);
}

TEST_CASE_METHOD(TestStore, "a key that refuses take after take stops moving") {
  const Client buyer = client();
  const auto budget = buyer.key<BoundedCounter>("budget");
  budget.add(500);
  budget.split(2);
  for (int i = 0; i < 10; ++i) CHECK_FALSE(budget.try_take(1'000));
  const std::uint64_t move_count = buyer.metrics().moves;
  for (int i = 0; i < 10; ++i) CHECK_FALSE(budget.try_take(1'000));
  CHECK(buyer.metrics().moves == move_count);
}

TEST_CASE_METHOD(TestStore, "plentiful stock that was left in one sub-key is split again") {
  const Client buyer = client({.patience_with_moves = std::chrono::milliseconds{20}});
  const auto sale = buyer.key<BoundedCounter>("sale");
  sale.add(1'000'000);
  sale.split(4);
  detail::Session session(store(), {});
  detail::Reshaper(session, "sale").steer([](detail::Directory& directory) {
    directory.goal = 1;
    directory.pooled = true;
  });
  REQUIRE(sale.sub_keys() == 1);
  SECTION("by repair") { CHECK(buyer.repair().keys_spread == 1); }
  SECTION("by a small add") { sale.add(1); }
  SECTION("by a new client's take") { CHECK(client().key<BoundedCounter>("sale").try_take()); }
  SECTION("by a running client's takes") {
    await("the split", [&] { return sale.try_take() && sale.sub_keys() > 1; });
  }
  CHECK(sale.sub_keys() == 4);
}

/// Reports two nodes, of which the second holds only one name of each row.
class LopsidedStore : public InterceptingStore {
 public:
  using InterceptingStore::InterceptingStore;
  std::size_t count_nodes() override { return 2; }
  std::string node_of(std::string_view row) override {
    const detail::Row parsed = detail::parse_row_name(row).value().row;
    const std::uint64_t first_tag = (detail::hash_of("sale") + 997 * parsed.index) % 100'000;
    return parsed.index <= max_index && parsed.tag == first_tag + 5 ? "b" : "a";
  }

  std::uint32_t max_index = 1;  ///< of the rows that the second node can hold
};

TEST_CASE_METHOD(TestStore, "a resize of stock ends although no placement is balanced") {
  int seal_count = 0;
  const auto count_seals = [&](const detail::Request& request, detail::Reply&) {
    if (std::holds_alternative<detail::step::Seal>(request.step) && ++seal_count > 50)
      throw Error("the key keeps moving");
  };
  const auto lopsided = std::make_shared<LopsidedStore>(store(), count_seals);
  const auto sale = Client(std::make_shared<detail::Engine>(lopsided, detail::Tuning{}))
                        .key<BoundedCounter>("sale");
  sale.add(100);
  sale.split(4);
  lopsided->max_index = 3;
  sale.split(4);
  CHECK(sale.read().value() == 100);
}

TEST_CASE_METHOD(TestStore, "large and small takes from several clients sell exactly the stock") {
  const auto sale = client().key<BoundedCounter>("sale");
  sale.split(4);
  sale.add(300);
  std::atomic<std::int64_t> sold = 0;
  in_parallel(4, [&](int thread) {
    const auto mine = client().key<BoundedCounter>("sale", Router::by_hash(thread % 2));
    const std::int64_t amount = thread == 0 ? 90 : thread;
    while (mine.try_take(amount)) sold += amount;
    if (mine.read().value() >= amount) throw Error("sold out with stock left");
  });
  CHECK(sold == 300);
}

}  // namespace
}  // namespace splitkey::test
