// Writes to a counter, a set and a feed until it gets SIGTERM, then prints how many rounds it made.
// Any error, or a read that misses one of its writes, makes it fail.
//
//     test_writer URL NAME

#include <csignal>
#include <iostream>
#include <string>

#include "splitkey/splitkey.hpp"

namespace {

volatile std::sig_atomic_t stopping = 0;

}  // namespace

int main(int argc, char** argv) try {
  using namespace splitkey;
  if (argc != 3) throw InvalidArgument("usage: test_writer URL NAME");
  static_cast<void>(std::signal(SIGTERM, [](int) { stopping = 1; }));
  const Client client = connect(argv[1]);
  const auto likes = client.key<Counter>("likes");
  const auto fans = client.key<Set<std::string>>("fans");
  const auto talk = client.key<Feed<std::int64_t>>("talk");
  const std::uint64_t id = Lane::fresh().id;
  std::int64_t rounds = 0;
  for (; stopping == 0; ++rounds) {
    const std::int64_t before = likes.read().value();
    const std::string member = argv[2] + std::to_string(rounds);
    likes.add_async(1);
    fans.insert_async(member);
    talk.insert_async({rounds, id}, rounds);
    client.flush();
    if (likes.read().value() <= before || !fans.contains(member)) throw Error("a stale read");
    if (rounds == 0) std::cout << "writing\n" << std::flush;
  }
  std::cout << rounds << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
