// Scatter-gather over Cap'n Proto RPC. Each of several processes serves one partial. The caller
// asks all at once, merges straight from the replies, and fails if one does not answer.

#include <capnp/rpc-twoparty.h>
#include <kj/async-io.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <iostream>
#include <splitkey/wire.hpp>
#include <vector>

#include "rpc/shard.capnp.h"

namespace {

using splitkey::Counter;

class ShardServer final : public Shard::Server {
 public:
  explicit ShardServer(std::uint64_t number) { likes_.add(splitkey::Lane{number}, 100); }

 private:
  kj::Promise<void> partial(PartialContext context) override {
    splitkey::write_to(context.getResults().initLikes(), likes_);
    return kj::READY_NOW;
  }

  Counter likes_;
};

/// A child process that serves on a loopback port for a minute, or until it is stopped.
class ShardProcess {
 public:
  explicit ShardProcess(std::uint64_t number) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
    id_ = fork();
    if (id_ == 0) serve(number, ends[1]);
    close(ends[1]);
    if (read(ends[0], &port, sizeof port) != sizeof port) throw std::runtime_error("no server");
    close(ends[0]);
  }
  ShardProcess(const ShardProcess&) = delete;
  ShardProcess& operator=(const ShardProcess&) = delete;
  ~ShardProcess() { stop(); }

  void stop() {
    if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(std::exchange(id_, 0), nullptr, 0);
  }

  unsigned port = 0;

 private:
  [[noreturn]] static void serve(std::uint64_t number, int report) {
    auto io = kj::setupAsyncIo();
    auto listener =
        io.provider->getNetwork().parseAddress("127.0.0.1", 0).wait(io.waitScope)->listen();
    const unsigned port = listener->getPort();
    if (write(report, &port, sizeof port) != sizeof port) _exit(1);
    capnp::TwoPartyServer server(kj::heap<ShardServer>(number));
    server.listen(*listener)
        .exclusiveJoin(io.provider->getTimer().afterDelay(kj::MINUTES))
        .wait(io.waitScope);
    _exit(0);
  }

  pid_t id_;
};

kj::Promise<void> merge_shard(kj::Network& network, unsigned port, Counter& total) {
  return network.parseAddress("127.0.0.1", port)
      .then([](kj::Own<kj::NetworkAddress> address) {
        return address->connect().attach(kj::mv(address));
      })
      .then([&total](kj::Own<kj::AsyncIoStream> stream) {
        auto client = kj::heap<capnp::TwoPartyClient>(*stream).attach(kj::mv(stream));
        auto reply = client->bootstrap().castAs<Shard>().partialRequest().send();
        return reply
            .then([&total](auto&& results) { splitkey::merge_from(total, results.getLikes()); })
            .attach(kj::mv(client));
      });
}

/// Throws unless every shard answers in time.
Counter gather(kj::AsyncIoContext& io, std::span<const ShardProcess> shards) {
  Counter total;
  auto replies = kj::heapArrayBuilder<kj::Promise<void>>(shards.size());
  for (const ShardProcess& shard : shards)
    replies.add(merge_shard(io.provider->getNetwork(), shard.port, total));
  io.provider->getTimer()
      .timeoutAfter(10 * kj::SECONDS, kj::joinPromises(replies.finish()))
      .wait(io.waitScope);
  return total;
}

}  // namespace

int main() {
  std::array shards{ShardProcess(0), ShardProcess(1), ShardProcess(2), ShardProcess(3)};
  auto io = kj::setupAsyncIo();

  const std::int64_t likes = gather(io, shards).value();
  std::cout << likes << " likes from " << shards.size() << " processes\n";

  shards[2].stop();
  try {
    std::cout << "a short total: " << gather(io, shards).value() << '\n';
    return 1;
  } catch (const kj::Exception& error) {
    std::cout << "with one down: " << error.getDescription().cStr() << '\n';
  }
  return likes == 400 ? 0 : 1;
}
