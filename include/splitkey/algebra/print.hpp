#pragma once

#include <iosfwd>
#include <tuple>
#include <type_traits>

namespace splitkey::detail {

/// Streams are a template parameter throughout, so that the types need not include <ostream>.
template <class Traits>
using Stream = std::basic_ostream<char, Traits>;

template <class Traits, class T>
void print(Stream<Traits>& out, const T& value) {
  if constexpr (std::is_integral_v<T>) {
    out << +value;
  } else if constexpr (requires { out << value; }) {
    out << value;
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    const char* separator = "";
    out << '(';
    std::apply(
        [&](const auto&... parts) {
          ((out << separator, print(out, parts), separator = ", "), ...);
        },
        value);
    out << ')';
  } else {
    out << '?';
  }
}

template <class Traits, class Range>
Stream<Traits>& print_all(Stream<Traits>& out, const Range& values) {
  const char* separator = "";
  out << '{';
  for (const auto& value : values) {
    out << separator;
    print(out, value);
    separator = ", ";
  }
  return out << '}';
}

}  // namespace splitkey::detail
