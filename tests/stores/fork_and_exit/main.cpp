// Forks with a RocksDB open. The child returns from main, which runs RocksDB's static destructors.
//
//     fork_and_exit URL

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "splitkey/splitkey.hpp"

namespace {

struct Farewell {
  ~Farewell() { std::cout << "done "; }
} const kFarewell;

}  // namespace

int main(int /*argc*/, char** argv) {
  const splitkey::Client client = splitkey::connect(argv[1]);
  client.key<splitkey::Counter>("likes").add_async(1).get();
  if (fork() == 0) {
    alarm(20);
    std::cout << "child ";
    return 7;
  }
  int status = 0;
  wait(&status);
  std::cout << (WIFEXITED(status) ? WEXITSTATUS(status) : -1) << ' ';
}
