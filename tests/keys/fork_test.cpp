#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <iostream>
#include <latch>

#include "support/test_store.hpp"
#include "support/waiting.hpp"

namespace splitkey::test {
namespace {

/// Runs `work` in a child process, which fails if that returns false, throws or hangs.
pid_t start_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  for (const int number : {SIGABRT, SIGSEGV}) static_cast<void>(std::signal(number, SIG_DFL));
  alarm(60);
  try {
    _exit(work() ? 0 : 1);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    _exit(2);
  }
}

int wait_for_child(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

bool throws_fork_error(const std::function<void()>& call) try {
  call();
  return false;
} catch (const Error& error) {
  return std::string_view(error.what()).find("fork") != std::string_view::npos;
}

TEST_CASE_METHOD(TestStore, "a child process can replace an inherited client", "[fork]") {
  Client inherited = connect(url());
  inherited.key<Counter>("likes").add_async(1).get();
  const bool is_embedded = inherited.is_embedded();
  const Scratch directory;
  const std::string child_url =
      url().starts_with("rocksdb:") ? "rocksdb:" + directory.path() : url();
  const pid_t child = start_child([&] {
    inherited = connect(child_url);
    // Enough writes for RocksDB to need a background thread when it closes.
    for (int i = 0; i < 200; ++i) inherited.key<Counter>("likes").add_async(1).get();
    const std::int64_t total = inherited.key<Counter>("likes").read().value();
    inherited = connect("memory:");
    return total == (is_embedded ? 200 : 201);
  });
  CHECK(wait_for_child(child) == 0);
  inherited.key<Counter>("likes").add(1);
  CHECK(inherited.key<Counter>("likes").read().value() == (is_embedded ? 2 : 202));
}

TEST_CASE_METHOD(TestStore, "any other use of an inherited client is a clear error", "[fork]") {
  const Client inherited = connect(url());
  const auto likes = inherited.key<Counter>("likes");
  const auto stock = inherited.key<BoundedCounter>("stock");
  const Ticket finished = likes.add_async(1);
  finished.get();
  std::latch release{1};
  const Ticket pending =
      inherited.key<Distinct>("seen").update_async([&](Distinct&, Lane) { release.wait(); });
  for (int i = 0; i < 1'000; ++i) likes.add_async(1);
  CHECK(likes.read(std::chrono::hours{1}).value() >= 1);

  const pid_t child = start_child([&] {
    const std::vector<std::function<void()>> calls{
        [&] { likes.add(1); },
        [&] { likes.add_async(1); },
        [&] { static_cast<void>(likes.read()); },
        [&] { static_cast<void>(likes.read(std::chrono::hours{1})); },
        [&] { static_cast<void>(likes.inspect()); },
        [&] { static_cast<void>(likes.sub_keys()); },
        [&] { static_cast<void>(Key<Counter>::read_all({&likes, 1})); },
        [&] { likes.split(2); },
        [&] { static_cast<void>(stock.try_take()); },
        [&] { static_cast<void>(inherited.key<Counter>("other")); },
        [&] { inherited.flush(); },
        [&] { inherited.remove("likes"); },
        [&] { inherited.split("likes", 2); },
        [&] { static_cast<void>(inherited.find("likes")); },
        [&] { static_cast<void>(inherited.list()); },
        [&] { static_cast<void>(inherited.hot_keys()); },
        [&] { inherited.bulk([](const Client&) {}); },
        [&] { inherited.repair(); },
        [&] { pending.get(); }};
    return std::ranges::all_of(calls, throws_fork_error) && pending.ready() &&
           pending.outcome() == Outcome::unknown && finished.outcome() == Outcome::applied;
  });
  CHECK(wait_for_child(child) == 0);
  release.count_down();
  inherited.flush();
  CHECK(likes.read().value() == 1'001);
}

TEST_CASE("a child process neither holds nor breaks the lock on its parent's database", "[fork]") {
  const Scratch directory;
  const std::string url = "rocksdb:" + directory.path("db");
  connect(url).key<Counter>("likes").add(1);
  std::optional<Client> parent = connect(url, {.access = GENERATE(Access::create, Access::read)});
  const auto try_connect = [&]() -> bool {
    try {
      return connect(url).is_embedded();
    } catch (const StoreError&) {
      return false;
    }
  };
  const auto wait_for_file = [&](const char* name) {
    await(name, [&] { return std::filesystem::exists(directory.path(name)); });
  };
  const pid_t child = start_child([&] {
    parent.reset();
    const bool was_locked = !try_connect();
    directory.write("child-tried", "");
    wait_for_file("parent-closed");
    connect(url).key<Counter>("likes").add(1);
    return was_locked;
  });
  wait_for_file("child-tried");
  parent.reset();
  CHECK(try_connect());
  directory.write("parent-closed", "");
  CHECK(wait_for_child(child) == 0);
  CHECK(connect(url).key<Counter>("likes").read().value() == 2);
}

}  // namespace
}  // namespace splitkey::test
