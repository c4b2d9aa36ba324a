#pragma once

#include <hwy/targets.h>

#include <catch2/catch.hpp>
#include <cstdint>

namespace splitkey::test {

/// Runs `check` once for each set of vector instructions that this CPU has, and once for none.
template <class Check>
void for_each_vector_target(Check check) {
  struct Restore {
    Restore() = default;
    Restore(const Restore&) = delete;
    Restore& operator=(const Restore&) = delete;
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  };
  const Restore restore;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    INFO("vector target " << hwy::TargetName(target));
    check();
  }
}

}  // namespace splitkey::test
