#pragma once

#include <chrono>
#include <cstdint>

namespace splitkey::detail {

using Micros = std::chrono::microseconds;

/// Time and chance. The keys layer gets them only here, so that a simulation can replace them.
class Environment {
 public:
  virtual ~Environment() = default;

  /// From any fixed moment; it never goes back.
  virtual Micros elapsed();
  /// Whether at most `span` has passed since `elapsed` gave `moment`.
  virtual bool is_within(Micros moment, Micros span);
  /// Since 1970. Nothing is wrong if it is off, or jumps.
  virtual Micros wall_clock();
  virtual void sleep(Micros duration);
  /// Cheap, and not for naming things.
  virtual std::uint64_t random();
  /// Bits that no other process has drawn.
  virtual std::uint64_t entropy();
};

/// The real clocks and random source.
[[nodiscard]] Environment& get_system_environment();

/// Whether this is one of a client's own threads, which cannot wait for the client to end.
bool& on_background_thread();

}  // namespace splitkey::detail
