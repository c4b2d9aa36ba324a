#pragma once

#include <kj/function.h>

#include <concepts>
#include <string>
#include <string_view>
#include <utility>

#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/schema/message.capnp.h"
#include "splitkey/wire/columns.hpp"

namespace splitkey {

/// How a type is written to and read from Cap'n Proto. For a type of your own, see `CustomCodec`.
///
/// A specialization derives from a `detail::Slot`, and has the static members `name()`,
/// `write(value, builder)` and `read(reader)`. It adds `merge(target, reader)` if it can merge in
/// place, checking everything before it changes anything.
template <class T>
struct Codec;

template <class T>
concept Encodable = requires {
  { Codec<T>::name() } -> std::convertible_to<std::string>;
};

namespace detail {

using State = schema::State;

/// One choice of the `State` union.
template <State::Which kWhich, auto kInit, auto kGet>
struct Slot {
  using Reader = decltype((std::declval<State::Reader>().*kGet)());
  using Builder = decltype((std::declval<State::Builder>().*kInit)());

  static Builder init(State::Builder state) { return (state.*kInit)(); }
  static Reader get(State::Reader state) {
    require(state.which() == kWhich, "it holds a state of another type");
    return (state.*kGet)();
  }
};

template <class T>
void write_state(State::Builder state, const T& value) {
  Codec<T>::write(value, Codec<T>::init(state));
}

template <class T>
T read_state(State::Reader state) {
  return Codec<T>::read(Codec<T>::get(state));
}

/// Runs `read`, and reports whatever it finds wrong as a `DecodeError`.
void checked(kj::FunctionParam<void()> read);

}  // namespace detail

/// The base of the codec for a type of your own, which is kept as bytes:
///
///     template <> struct splitkey::Codec<Ids> : splitkey::CustomCodec<Ids> {
///       static std::string name() { return "myapp.ids"; }
///       static std::string to_bytes(const Ids&);  // equal states give equal bytes
///       static Ids from_bytes(std::string_view);  // throws DecodeError if they are not valid
///     };
template <class T>
struct CustomCodec : detail::Slot<schema::State::CUSTOM, &schema::State::Builder::initCustom,
                                  &schema::State::Reader::getCustom> {
  static void write(const T& value, Builder out) {
    out.setBytes(detail::as_data(Codec<T>::to_bytes(value)));
  }
  static T read(Reader in) { return Codec<T>::from_bytes(detail::as_text(in.getBytes())); }
};

/// Writes a state into its schema's builder, such as a field of your own message.
template <Encodable T>
void write_to(typename Codec<T>::Builder builder, const T& value) {
  Codec<T>::write(value, builder);
}

/// Reads a state from its schema's reader. Throws `DecodeError` if it is not valid.
template <Encodable T>
[[nodiscard]] T read_from(typename Codec<T>::Reader reader) {
  T value{};
  detail::checked([&] { value = Codec<T>::read(reader); });
  return value;
}

/// Merges straight from a reader. Throws `DecodeError`, and changes nothing, if it is not valid.
template <Encodable T>
void merge_from(T& target, typename Codec<T>::Reader reader) {
  if constexpr (requires { Codec<T>::merge(target, reader); }) {
    detail::checked([&] { Codec<T>::merge(target, reader); });
  } else if constexpr (require_mergeable<T>) {
    merge_into(target, read_from<T>(reader));
  }
}

}  // namespace splitkey
