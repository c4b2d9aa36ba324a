#pragma once

// Arrays in messages. An array of numbers has the same bytes there as in memory, so it is copied or
// read in place whole.

#include <capnp/any.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "splitkey/algebra/error.hpp"
#include "splitkey/base/search.hpp"
#include "splitkey/schema/values.capnp.h"
#include "splitkey/types/element.hpp"

namespace splitkey::detail {

static_assert(std::endian::native == std::endian::little, "splitkey needs a little-endian CPU");

inline void require(bool condition, const char* otherwise) {
  if (!condition) throw InvalidArgument(otherwise);
}

inline unsigned list_size(std::size_t size) {
  require(size < std::size_t{1} << 28, "a message holds at most 268,435,455 elements in a list");
  return static_cast<unsigned>(size);
}

inline capnp::Data::Reader as_data(std::string_view text) {
  return {reinterpret_cast<const kj::byte*>(text.data()), list_size(text.size())};
}

inline std::string_view as_text(capnp::Data::Reader data) {
  return {reinterpret_cast<const char*>(data.begin()), data.size()};
}

/// A list of numbers, or of structs of numbers, in place.
template <class E>
std::span<const E> view(capnp::AnyList::Reader list) {
  if (list.size() == 0) return {};
  const auto bytes = list.getRawBytes();
  require(bytes.size() == list.size() * sizeof(E), "a list's elements have the wrong size");
  return {reinterpret_cast<const E*>(bytes.begin()), list.size()};
}

/// The same for a list that is being built.
template <class E, class ListBuilder>
E* space(ListBuilder list) {
  return const_cast<E*>(view<E>(list.asReader()).data());
}

template <class ListBuilder, class E>
void fill(ListBuilder list, std::span<const E> elements) {
  std::ranges::copy(elements, space<E>(list));
}

template <class T>
concept Scalar = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::same_as<T, std::string>;

/// The word for an element type in the name of a message's type.
template <Scalar T>
std::string name_of() {
  if constexpr (std::same_as<T, std::string>) return "string";
  if constexpr (std::same_as<T, bool>) return "bool";
  return (std::is_floating_point_v<T> ? "float"
          : std::is_signed_v<T>       ? "int"
                                      : "uint") +
         std::to_string(8 * sizeof(T));
}

/// `wide` as a `T`, which it must fit.
template <class T, class Wide>
T narrow(Wide wide) {
  const auto value = static_cast<T>(wide);
  const bool is_nan = wide != wide;  // NOLINT(misc-redundant-expression)
  require(static_cast<Wide>(value) == wide || is_nan, "a number does not fit its type");
  return value;
}

/// Which list of `schema::Values` holds a `T`, and as what.
template <Scalar T>
constexpr auto list_for() {
  using V = schema::Values;
  const auto list = [](V::Which which, auto init, auto get, auto element) {
    struct List {
      V::Which which;
      decltype(init) initialize;
      decltype(get) read;
      decltype(element) sample;
    };
    return List{which, init, get, element};
  };
  if constexpr (std::same_as<T, std::string>) {
    return list(V::STRINGS, &V::Builder::initStrings, &V::Reader::getStrings, std::string_view());
  } else if constexpr (std::is_floating_point_v<T>) {
    return list(V::FLOAT64S, &V::Builder::initFloat64s, &V::Reader::getFloat64s, 0.0);
  } else if constexpr (sizeof(T) == 8 && std::is_signed_v<T>) {
    return list(V::INT64S, &V::Builder::initInt64s, &V::Reader::getInt64s, T{});
  } else if constexpr (sizeof(T) == 8) {
    return list(V::UINT64S, &V::Builder::initUint64s, &V::Reader::getUint64s, T{});
  } else if constexpr (std::is_signed_v<T>) {
    return list(V::INT32S, &V::Builder::initInt32s, &V::Reader::getInt32s, std::int32_t{});
  } else {
    return list(V::UINT32S, &V::Builder::initUint32s, &V::Reader::getUint32s, std::uint32_t{});
  }
}

/// Writes `part(element)` for each of the `size` elements of a range.
template <Scalar T, class Range, class Part = std::identity>
void write_values(schema::Values::Builder out, const Range& range, std::size_t size,
                  Part part = {}) {
  constexpr auto kList = list_for<T>();
  auto list = (out.*kList.initialize)(list_size(size));
  if constexpr (std::same_as<T, std::string>) {
    unsigned i = 0;
    for (const auto& element : range) list.set(i++, as_data(part(element)));
  } else {
    auto* next = space<decltype(kList.sample)>(list);
    for (const auto& element : range) *next++ = +part(element);
  }
}

/// The elements, as a span into the message where that is possible and a vector elsewhere. Strings
/// are views into the message.
template <Scalar T>
auto read_values(schema::Values::Reader in) {
  constexpr auto kList = list_for<T>();
  using Wide = decltype(kList.sample);
  require(in.which() == kList.which, "its elements are of another type");
  const auto list = (in.*kList.read)();
  if constexpr (std::same_as<T, Wide>) {
    return view<T>(list);
  } else {
    std::vector<ViewOf<T>> values;
    values.reserve(list.size());
    if constexpr (std::same_as<T, std::string>) {
      for (const capnp::Data::Reader data : list) values.emplace_back(as_text(data));
    } else {
      for (const Wide wide : view<Wide>(list)) values.push_back(narrow<T>(wide));
    }
    return values;
  }
}

template <class Range>
void require_ascending(const Range& range) {
  require(is_strictly_sorted(range), "a list is not in ascending order");
}

}  // namespace splitkey::detail
