#pragma once

// States as the program prints them.

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "splitkey/algebra/quote.hpp"
#include "splitkey/types.hpp"

namespace splitkey::cli {

/// A JSON string. Bytes that are not UTF-8 become the code points with their numbers.
[[nodiscard]] std::string json_string(std::string_view text);

enum class Style : bool { text, json };

template <class T>
std::string show(const T& value, Style style = Style::text) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return style == Style::json ? json_string(value) : detail::printable(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isinf(value) ? show(fmt::to_string(value), style) : fmt::to_string(value);
  } else {
    return fmt::to_string(value);
  }
}

template <class T>
std::string show(const std::optional<T>& value, Style style = Style::text) {
  return value ? show(*value, style) : style == Style::json ? "null" : "";
}

inline std::string show(const TopK<std::string>::EntryView& entry) {
  return fmt::format("{}\t{}", show(entry.member), entry.score);
}

template <class T>
std::string show(const FeedEntry<T>& entry) {
  return fmt::format("{}\t{}\t{}", entry.position.time, entry.position.id, show(entry.value));
}

/// A state as one value: a collection's is its size.
template <class State>
auto gist(const State& state) {
  if constexpr (requires { state.value(); }) {
    return state.value();
  } else if constexpr (requires { state.estimate(); }) {
    return state.estimate();
  } else {
    return state.size();
  }
}

/// Prints a state's value, or a collection's elements one a line.
template <class State>
void print_state(const State& state) {
  if constexpr (requires { state.views(); }) {
    for (const auto& element : state.views()) fmt::print("{}\n", show(element));
  } else if constexpr (std::ranges::range<State>) {
    for (const auto& element : state) fmt::print("{}\n", show(element));
  } else {
    fmt::print("{}\n", show(gist(state)));
  }
}

}  // namespace splitkey::cli
