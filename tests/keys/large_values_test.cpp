#include <catch2/catch.hpp>

#include "support/intercepting_store.hpp"
#include "support/test_store.hpp"

namespace splitkey::test {
namespace {

constexpr int kValueCount = 120;
constexpr std::size_t kValueSize = 256 << 10;

std::string make_value(int index) { return std::to_string(index) + std::string(kValueSize, 'v'); }

std::size_t count_bytes(const std::vector<detail::Cell>& cells) {
  std::size_t bytes = 0;
  for (const detail::Cell& cell : cells) bytes += cell.field.size() + cell.value.size();
  return bytes;
}

/// A client that records the largest page, and the most that it has read and not yet copied.
class MeteredClient : public TestStore {
 public:
  static constexpr std::size_t kMaxBytes = kValueCount * kValueSize / 3;

  std::size_t max_page_bytes = 0;
  std::int64_t held_bytes = 0;
  std::int64_t max_held_bytes = 0;
  int drop_count = 0;
  Client metered = make_intercepted_client(
      store(), [this](const detail::Request& request, detail::Reply& reply) {
        max_page_bytes = std::max(max_page_bytes, count_bytes(reply.cells));
        held_bytes += static_cast<std::int64_t>(count_bytes(reply.cells));
        if (const auto* fill = std::get_if<detail::step::Fill>(&request.step))
          held_bytes -= static_cast<std::int64_t>(count_bytes(fill->cells));
        max_held_bytes = std::max(max_held_bytes, held_bytes);
        drop_count += std::holds_alternative<detail::step::Drop>(request.step) ? 1 : 0;
      });
};

TEST_CASE_METHOD(MeteredClient, "a set of large members is moved and read in bounded pages",
                 "[members]") {
  const auto fans = metered.key<Set<std::string>>("fans");
  for (int i = 0; i < kValueCount; ++i) fans.insert_async(make_value(i));
  fans.split(2);
  CHECK(std::cmp_less(max_held_bytes, kMaxBytes));
  CHECK(drop_count > 2);
  CHECK(fans.read().size() == kValueCount);
  CHECK(fans.page(kValueCount).members.size() < kValueCount / 2);
  CHECK(max_page_bytes < kMaxBytes);
}

TEST_CASE_METHOD(MeteredClient, "a feed page of large entries is complete, from bounded pages",
                 "[members]") {
  const auto feed = metered.key<Feed<std::string>>("feed");
  for (int i = 0; i < kValueCount; ++i) feed.insert_async({i, 0}, make_value(i));
  metered.flush();
  const auto page = feed.page(kValueCount - 10);
  REQUIRE(page.entries.size() == kValueCount - 10);
  CHECK((page.entries.back().value == make_value(10)));
  CHECK(feed.page(kValueCount, page.next).entries.size() == 10);
  CHECK(max_page_bytes < kMaxBytes);
}

TEST_CASE_METHOD(MeteredClient, "large partials are moved a few at a time", "[members]") {
  const auto title = metered.key<Register<std::string>>("title");
  title.split(kValueCount);
  for (int i = 0; i < kValueCount; ++i) title.set(i, make_value(i));
  title.split(1);
  title.split(2);
  CHECK(std::cmp_less(max_held_bytes, kMaxBytes));
  CHECK((title.read().value() == make_value(kValueCount - 1)));
}

TEST_CASE_METHOD(TestStore, "a move that has missed a page copies again", "[members]") {
  bool has_skipped = false;
  const Client mover =
      make_intercepted_client(store(),
                              [&](const detail::Request&, detail::Reply& page) {
                                if (!page.cursor.empty() && !std::exchange(has_skipped, true))
                                  page.cells.clear();
                              },
                              {.cells_a_page = 100});
  const auto fans = mover.key<Set<int>>("fans");
  for (int i = 0; i < 1'000; ++i) fans.insert_async(i);
  fans.split(4);
  CHECK(has_skipped);
  CHECK(fans.read().size() == 1'000);
}

}  // namespace
}  // namespace splitkey::test
