#include <rocksdb/db.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <filesystem>
#include <latch>
#include <map>
#include <set>

#include "stores/embedded/embedded_store.hpp"
#include "stores/rocks/open_db.hpp"
#include "support/process.hpp"
#include "support/test_store.hpp"
#include "support/threads.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;

/// Counts its commits, and can hold the first or fail them all.
struct WatchedTable : detail::MemoryTable {
  void apply(detail::Changes changes) override {
    if (++commits == 1) gate.wait();
    if (broken) throw StoreError("no space left");
    MemoryTable::apply(std::move(changes));
  }

  std::atomic<int> commits = 0;
  std::latch gate{1};
  bool broken = false;
};

Client client_over(const std::shared_ptr<WatchedTable>& table) {
  return Client(std::make_shared<detail::Engine>(std::make_shared<detail::EmbeddedStore>(table),
                                                 detail::Tuning{}));
}

TEST_CASE("writes that arrive together share a commit") {
  const auto table = std::make_shared<WatchedTable>();
  const Client client = client_over(table);
  const auto likes = client.key<Counter>("likes");
  const Ticket first = likes.add_async(1);
  for (int i = 1; i < 10'000; ++i) likes.add_async(1);
  CHECK_FALSE(first.ready());
  table->gate.count_down();
  client.flush();
  CHECK(table->commits <= 2);
  CHECK(likes.read().value() == 10'000);
}

TEST_CASE("a commit that fails on its way to the disk is reported as unknown") {
  const auto table = std::make_shared<WatchedTable>();
  table->gate.count_down();
  table->broken = true;
  const Client client = client_over(table);
  CHECK_THROWS_AS(client.key<Counter>("likes").add(1), UnknownOutcome);
  CHECK(client.key<Counter>("likes").add_async(1).outcome() == Outcome::unknown);
  CHECK_THROWS_WITH(client.flush(), Contains("no space left"));
}

TEST_CASE("a bulk commit is all or nothing") {
  const Scratch folder;
  const Client client = connect(GENERATE(true, false) ? "memory:" : "rocksdb:" + folder.path("db"));
  client.key<Set<int>>("old").insert(1);
  const auto work = [](const Client& together) {
    together.key<Set<int>>("old").split(4);
    together.key<Set<int>>("old").insert(2);
    together.key<Counter>("new").add_async(5);
  };
  CHECK_THROWS_AS(client.bulk([&](const Client& together) {
    work(together);
    together.key<Counter>("old").add_async(1);
  }),
                  WrongType);
  CHECK(client.list().size() == 1);
  CHECK(client.key<Set<int>>("old").partials() == std::vector{GrowSet<int>{1}});
  client.bulk(work);
  CHECK(client.key<Set<int>>("old").read() == GrowSet<int>{1, 2});
  CHECK(client.key<Counter>("new").read().value() == 5);
}

TEST_CASE("a database keeps its keys, and is refused to a second opener") {
  const Scratch folder;
  const std::string url = "rocksdb:" + folder.path("db");
  {
    const auto likes = connect(url).key<Counter>("likes");
    likes.split(3);
    likes.add_async(7);
    CHECK_THROWS_WITH(connect(url), Contains("locked"));
  }
  CHECK(connect(url).key<Counter>("likes").read().value() == 7);
  CHECK(connect(url).key<Counter>("likes").sub_keys() == 3);
}

TEST_CASE("readers share a database, keep writers out, and change nothing") {
  const Scratch folder;
  const std::string url = "rocksdb:" + folder.path("db");
  CHECK_THROWS_WITH(connect(url, {.access = Access::write}).key<Counter>("likes").add(1),
                    Contains("does not exist"));
  connect(url).key<Counter>("likes").add(7);
  {
    const auto likes = connect(url, {.access = Access::read}).key<Counter>("likes");
    CHECK(connect(url, {.access = Access::read}).key<Counter>("likes").read().value() == 7);
    CHECK(likes.add_async(1).outcome() == Outcome::rejected);
    CHECK_THROWS_WITH(connect(url), Contains("locked"));
  }
  const Client writer = connect(url);
  CHECK_THROWS_WITH(connect(url, {.access = Access::read}), Contains("locked"));
}

TEST_CASE("a damaged log is an error, and not a smaller total") {
  const Scratch folder;
  const std::string url = "rocksdb:" + folder.path();
  {
    const auto likes = connect(url).key<Counter>("likes");
    for (int i = 0; i < 20; ++i) likes.add(1);
  }
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    if (file.path().extension() != ".log") continue;
    std::string bytes = read_file(file);
    bytes.at(bytes.find("counter", bytes.size() / 2)) = 'k';
    folder.write(file.path().filename().string(), bytes);
  }
  CHECK_THROWS_WITH(connect(url), Contains("damaged"));
  CHECK(recover(url).has_value());
  CHECK(connect(url).key<Counter>("likes").read().value() == 10);
  CHECK_THROWS_AS(recover("memory:"), InvalidArgument);
}

TEST_CASE("a gap among the logs of a database from 0.1.0 is an error") {
  const Scratch directory;
  rocksdb::Options options;
  options.create_if_missing = true;
  options.avoid_flush_during_recovery = true;
  for (const char* key : {"splitkey-format", "a", "b"}) {
    std::unique_ptr<rocksdb::DB> db;
    REQUIRE(detail::open_db(options, directory.path(), db).ok());
    REQUIRE(db->Put({}, key, "1").ok());
  }
  std::set<std::filesystem::path> logs;
  for (const auto& file : std::filesystem::directory_iterator(directory.path())) {
    if (file.path().extension() == ".log") logs.insert(file);
  }
  REQUIRE(logs.size() == 3);
  std::filesystem::resize_file(*std::next(logs.begin()), 10);
  CHECK_THROWS_WITH(connect("rocksdb:" + directory.path()), Contains("damaged"));
}

TEST_CASE("a database that flushes and compacts while it is written opens with all its data") {
  const Scratch directory;
  const std::string url = "rocksdb:" + directory.path();
  for (int round = 0; round < 8; ++round) {
    const auto fans = connect(url).key<Set<std::string>>("fans");
    const std::size_t member_size = round == 3 ? 1 << 20 : 10;  // outgrows one memtable
    for (int i = 0; i < 100; ++i)
      fans.insert(std::to_string(100 * round + i).append(member_size - 3, 'm'));
  }
  CHECK(connect(url).key<Set<std::string>>("fans").size() == 800);
}

TEST_CASE("a child process that has inherited an open database exits with its own status") {
  const Scratch directory;
  // In a child, LeakSanitizer cannot see what the parent's other threads hold.
  CHECK(run({"env", "ASAN_OPTIONS=detect_leaks=0", SPLITKEY_FORK_AND_EXIT,
             "rocksdb:" + directory.path()})
            .out == "child done 7 done ");
}

TEST_CASE("retrying a database that this process holds uses up no descriptors") {
  const Scratch folder;
  const std::string url = "rocksdb:" + folder.path();
  const Client holder = connect(url);
  Options options;
  options.access = GENERATE(Access::create, Access::read);
  const auto descriptors_after_a_try = [&] {
    CHECK_THROWS_WITH(connect(url, options), Contains("locked"));
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto first = descriptors_after_a_try();
  CHECK(descriptors_after_a_try() == first);
}

std::map<std::string, std::uintmax_t> file_sizes(const std::string& folder) {
  std::map<std::string, std::uintmax_t> sizes;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    sizes[file.path().filename()] = file.file_size();
  }
  return sizes;
}

TEST_CASE("another program's database, or a newer format, is refused and left as it was") {
  const Scratch folder;
  const auto [key, complaint] = GENERATE(table<std::string, std::string>(
      {{"theirs", "not splitkey's"}, {"splitkey-format", "newer"}}));
  rocksdb::Options options;
  options.create_if_missing = true;
  std::unique_ptr<rocksdb::DB> db;
  REQUIRE(detail::open_db(options, folder.path(), db).ok());
  REQUIRE(db->Put({}, key, "2").ok());
  db.reset();
  const auto before = file_sizes(folder.path());
  CHECK_THROWS_WITH(connect("rocksdb:" + folder.path()), Contains(complaint));
  CHECK(file_sizes(folder.path()) == before);
}

}  // namespace
}  // namespace splitkey::test
