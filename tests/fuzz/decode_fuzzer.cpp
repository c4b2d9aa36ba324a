// Any bytes either decode to a state that survives a round trip and merges as it would in memory,
// or throw DecodeError and leave the target alone. Run it with ./dev fuzz.

#include <cstdlib>

#include "support/samples.hpp"

namespace splitkey::test {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

template <class T>
void try_as(std::span<const std::byte> bytes) {
  static const T kBefore = sample<T>(7, 200);
  T target = kBefore;
  try {
    if constexpr (Mergeable<T>) merge_encoded(target, bytes);
    const T state = decode<T>(bytes);
    require(decode<T>(encode(state)) == state);
    if constexpr (Mergeable<T>) {
      require(target == merge_all(std::array{kBefore, state}));
      require(decode<T>(encode(target)) == target);
    }
    if constexpr (requires { target.estimate(); }) static_cast<void>(target.estimate());
  } catch (const DecodeError&) {
    require(target == kBefore);
  }
}

}  // namespace
}  // namespace splitkey::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace splitkey;
  const auto bytes = std::as_bytes(std::span(data, size));
  std::string type;
  try {
    type = encoded_type(bytes);
  } catch (const DecodeError&) {
    return 0;
  }
  test::AllTypes::run([&]<class T>() {
    if (detail::type_name<T>() == type) test::try_as<T>(bytes);
  });
  return 0;
}
