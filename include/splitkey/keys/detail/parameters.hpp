#pragma once

// A `Distinct` has a precision and a `TopK` a capacity, and a merge keeps the lowest. A lane that
// took the default would lower the key's, so it inherits the parameter from the other lanes.

#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>

#include "splitkey/types.hpp"

namespace splitkey::detail {

/// `kExist` says whether `T` or any part of it has a parameter. If so, `find_inherited` returns a
/// state with no content, which has the key's value of each parameter that is in `after` and not
/// in `before`. `get_merged` gives that part of the key's state, and `has_new` is set if that lacks
/// one of those parameters too.
template <class T>
struct Parameters {
  static constexpr bool kExist = false;
};

template <class T>
using GetMerged = std::function<const T&()>;

/// `kGetParameter` returns 0 for the identity.
template <class T, auto kGetParameter>
struct SingleParameter {
  static constexpr bool kExist = true;

  static T find_inherited(const T& before, const T& after, const GetMerged<T>& get_merged,
                          bool& has_new) {
    if (kGetParameter(before) != 0 || kGetParameter(after) == 0) return {};
    const auto parameter = kGetParameter(get_merged());
    has_new |= parameter == 0;
    return parameter == 0 ? T() : T(parameter);
  }
};

inline int get_precision(const Distinct& sketch) { return sketch.parts().precision; }

template <class T>
std::size_t get_capacity(const TopK<T>& board) {
  return board.has_capacity() ? board.capacity() : 0;
}

template <>
struct Parameters<Distinct> : SingleParameter<Distinct, get_precision> {};

template <class T>
struct Parameters<TopK<T>> : SingleParameter<TopK<T>, get_capacity<T>> {};

template <class K, class V>
struct Parameters<Map<K, V>> {
  static constexpr bool kExist = Parameters<V>::kExist;

  static Map<K, V> find_inherited(const Map<K, V>& before, const Map<K, V>& after,
                                  const GetMerged<Map<K, V>>& get_merged, bool& has_new) {
    const V identity{};
    Map<K, V> inherited;
    for (const auto& entry : after) {
      const auto get_value = [&](const Map<K, V>& map) -> const V& {
        const V* value = map.find(entry.first);
        return value != nullptr ? *value : identity;
      };
      V value = Parameters<V>::find_inherited(
          get_value(before), entry.second, [&]() -> const V& { return get_value(get_merged()); },
          has_new);
      if (value != identity) inherited[entry.first] = std::move(value);
    }
    return inherited;
  }
};

template <class... Parts>
struct Parameters<std::tuple<Parts...>> {
  using Tuple = std::tuple<Parts...>;
  static constexpr bool kExist = (Parameters<Parts>::kExist || ...);

  static Tuple find_inherited(const Tuple& before, const Tuple& after,
                              const GetMerged<Tuple>& get_merged, bool& has_new) {
    const auto find_in_part = [&]<std::size_t I, class Part = std::tuple_element_t<I, Tuple>>() {
      if constexpr (Parameters<Part>::kExist) {
        return Parameters<Part>::find_inherited(
            std::get<I>(before), std::get<I>(after),
            [&]() -> const Part& { return std::get<I>(get_merged()); }, has_new);
      } else {
        return Part{};
      }
    };
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Tuple { find_in_part.template operator()<I>()... };
    }(std::index_sequence_for<Parts...>{});
  }
};

}  // namespace splitkey::detail
