#pragma once

#include <cstdint>
#include <string>

#include "splitkey/types/distinct.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {

template <>
struct Codec<Distinct>
    : detail::Slot<schema::State::DISTINCT, &schema::State::Builder::initDistinct,
                   &schema::State::Reader::getDistinct> {
  static std::string name() { return "distinct"; }

  static void write(const Distinct& sketch, Builder out) {
    const auto [precision, hashes, registers] = sketch.parts();
    out.setPrecision(static_cast<std::uint8_t>(precision));
    detail::fill(out.initHashes(detail::list_size(hashes.size())), hashes);
    detail::fill(out.initRegisters(detail::list_size(registers.size())), registers);
  }

  static Distinct read(Reader in) {
    Distinct sketch;
    merge(sketch, in);
    return sketch;
  }

  static void merge(Distinct& target, Reader in) {
    target.merge_parts({in.getPrecision(), detail::view<std::uint32_t>(in.getHashes()),
                        detail::view<std::uint8_t>(in.getRegisters())});
  }
};

}  // namespace splitkey
