#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "splitkey/wire/codec.hpp"

namespace splitkey {

/// The version of the format that `encode` writes. Every earlier one is read too.
inline constexpr std::uint16_t kFormatVersion = 1;

namespace detail {

std::vector<std::byte> build_message(const std::string& type,
                                     kj::FunctionParam<void(State::Builder)> write);
void open_message(std::span<const std::byte> bytes, const std::string& type,
                  kj::FunctionParam<void(State::Reader)> read);

template <class T>
const std::string& type_name() {
  // Never destroyed: a global client still writes while the statics after it are being destroyed.
  static const std::string& name = *new std::string(Codec<T>::name());
  return name;
}

inline std::span<const std::byte> as_bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace detail

/// A standard Cap'n Proto message whose root is `schema::Message`. Equal states give equal bytes.
template <Encodable T>
[[nodiscard]] std::vector<std::byte> encode(const T& value) {
  return detail::build_message(detail::type_name<T>(), [&](schema::State::Builder state) {
    detail::write_state(state, value);
  });
}

/// Throws `DecodeError` if the bytes are truncated, malformed, or a message of another type. They
/// may lie at any address.
template <Encodable T>
[[nodiscard]] T decode(std::span<const std::byte> bytes) {
  T value{};
  detail::open_message(bytes, detail::type_name<T>(),
                       [&](schema::State::Reader state) { value = detail::read_state<T>(state); });
  return value;
}

/// Merges `decode<T>(bytes)` into `target`; counters, sets and sketches are read in place. If it
/// throws, `target` is as it was.
template <Encodable T>
void merge_encoded(T& target, std::span<const std::byte> bytes) {
  detail::open_message(bytes, detail::type_name<T>(), [&](schema::State::Reader state) {
    merge_from(target, Codec<T>::get(state));
  });
}

/// The name of the type in a message, such as "counter" or "set<string>".
[[nodiscard]] std::string encoded_type(std::span<const std::byte> bytes);

}  // namespace splitkey
