#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "splitkey/algebra/partials.hpp"
#include "splitkey/types/map.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {

template <Member K, Encodable V>
struct Codec<Map<K, V>> : detail::Slot<schema::State::MAP, &schema::State::Builder::initMap,
                                       &schema::State::Reader::getMap> {
  static std::string name() { return "map<" + detail::name_of<K>() + "," + Codec<V>::name() + ">"; }

  static void write(const Map<K, V>& map, Builder out) {
    detail::write_values<K>(out.initNames(), map, map.size(),
                            [](const auto& entry) -> const K& { return entry.first; });
    auto values = out.initValues(detail::list_size(map.size()));
    unsigned i = 0;
    for (const auto& entry : map) detail::write_state(values[i++], entry.second);
  }

  static Map<K, V> read(Reader in) {
    const auto names = detail::read_values<K>(in.getNames());
    const auto values = in.getValues();
    detail::require(names.size() == values.size(), "its names and values differ in number");
    detail::require_ascending(names);
    unsigned index = 0;
    return Map<K, V>::of_ascending(names.size(), [&] {
      const unsigned i = index++;
      return std::pair<K, V>(names[i], detail::read_state<V>(values[i]));
    });
  }
};

template <Encodable First, Encodable... Rest>
struct Codec<std::tuple<First, Rest...>>
    : detail::Slot<schema::State::TUPLE, &schema::State::Builder::initTuple,
                   &schema::State::Reader::getTuple> {
  using Tuple = std::tuple<First, Rest...>;

  static std::string name() {
    return (("tuple<" + Codec<First>::name()) + ... + ("," + Codec<Rest>::name())) + ">";
  }

  static void write(const Tuple& tuple, Builder out) {
    auto list = out.initParts(std::tuple_size_v<Tuple>);
    unsigned i = 0;
    std::apply([&](const auto&... parts) { (detail::write_state(list[i++], parts), ...); }, tuple);
  }

  static Tuple read(Reader in) {
    const auto list = in.getParts();
    detail::require(list.size() == std::tuple_size_v<Tuple>, "it has another number of parts");
    Tuple tuple;
    unsigned i = 0;
    std::apply([&]<class... Parts>(
                   Parts&... parts) { ((parts = detail::read_state<Parts>(list[i++])), ...); },
               tuple);
    return tuple;
  }
};

template <Encodable M>
struct Codec<Partials<M>>
    : detail::Slot<schema::State::PARTIALS, &schema::State::Builder::initPartials,
                   &schema::State::Reader::getPartials> {
  static std::string name() { return "partials<" + Codec<M>::name() + ">"; }

  static void write(const Partials<M>& state, Builder out) {
    const unsigned size = detail::list_size(state.get_lanes().size());
    auto* lanes = detail::space<Lane>(out.initLanes(size));
    auto* stamps = detail::space<std::uint64_t>(out.initStamps(size));
    auto partials = out.initPartials(size);
    unsigned index = 0;
    for (const auto& [lane, stamp, partial] : state.get_lanes()) {
      lanes[index] = lane;
      stamps[index] = stamp;
      detail::write_state(partials[index++], partial);
    }
  }

  static Partials<M> read(Reader in) {
    std::vector<M> partials;
    for (const auto partial : in.getPartials()) partials.push_back(detail::read_state<M>(partial));
    Partials<M> state;
    state.merge_columns(
        {detail::view<Lane>(in.getLanes()), detail::view<std::uint64_t>(in.getStamps()), partials});
    return state;
  }
};

}  // namespace splitkey
