#pragma once

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/test_store.hpp"

namespace splitkey::test {

/// The splitkey program, over an empty store.
class Program : public TestStore {
 public:
  using Words = std::vector<std::string>;

  [[nodiscard]] Words command(Words words) const {
    words.insert(words.begin(), {SPLITKEY_PROGRAM, "--store", url()});
    return words;
  }

  /// What a call that must succeed prints.
  std::string ok(const Words& words, std::string_view input = {}) const {
    return finish(0, words, input).out;
  }

  /// What a call that must fail with this status complains.
  std::string fails(int status, const Words& words, std::string_view input = {}) const {
    return finish(status, words, input).err;
  }

  Scratch files;

 private:
  [[nodiscard]] Finished finish(int status, const Words& words, std::string_view input) const {
    Finished finished = run(command(words), input);
    INFO(Catch::Detail::stringify(words) << '\n' << finished.err);
    CHECK(finished.status == status);
    return finished;
  }
};

}  // namespace splitkey::test
