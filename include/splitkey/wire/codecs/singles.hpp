#pragma once

#include <optional>
#include <span>
#include <string>

#include "splitkey/types/extreme.hpp"
#include "splitkey/types/register.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {
namespace detail {

template <Scalar T>
void write_optional(schema::Values::Builder out, const std::optional<T>& value) {
  const std::span<const T> values = value ? std::span(&*value, 1) : std::span<const T>();
  write_values<T>(out, values, values.size());
}

template <Scalar T>
std::optional<T> read_optional(schema::Values::Reader in) {
  const auto values = read_values<T>(in);
  require(values.size() <= 1, "it holds more than one value");
  return values.empty() ? std::nullopt : std::optional<T>(values[0]);
}

}  // namespace detail

template <detail::Scalar T, Keep kKeep>
struct Codec<Extreme<T, kKeep>>
    : detail::Slot<schema::State::EXTREME, &schema::State::Builder::initExtreme,
                   &schema::State::Reader::getExtreme> {
  static std::string name() {
    return (kKeep == Keep::greatest ? "max<" : "min<") + detail::name_of<T>() + ">";
  }

  static void write(const Extreme<T, kKeep>& state, Builder out) {
    detail::write_optional(out.initValue(), state.value());
  }

  static Extreme<T, kKeep> read(Reader in) {
    Extreme<T, kKeep> state;
    if (auto value = detail::read_optional<T>(in.getValue())) state.update(std::move(*value));
    return state;
  }
};

template <detail::Scalar T>
struct Codec<Register<T>>
    : detail::Slot<schema::State::REGISTER, &schema::State::Builder::initRegister,
                   &schema::State::Reader::getRegister> {
  static std::string name() { return "register<" + detail::name_of<T>() + ">"; }

  static void write(const Register<T>& state, Builder out) {
    out.setTime(state.time());
    detail::write_optional(out.initValue(), state.value());
  }

  static Register<T> read(Reader in) {
    Register<T> state;
    if (auto value = detail::read_optional<T>(in.getValue()))
      state.set(in.getTime(), std::move(*value));
    return state;
  }
};

}  // namespace splitkey
