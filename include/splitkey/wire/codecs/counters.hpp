#pragma once

#include <string>

#include "splitkey/types/bounded_counter.hpp"
#include "splitkey/types/counter.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {

template <>
struct Codec<Counter> : detail::Slot<schema::State::COUNTER, &schema::State::Builder::initCounter,
                                     &schema::State::Reader::getCounter> {
  static std::string name() { return "counter"; }
  static void write(const Counter& counter, Builder out);
  static Counter read(Reader in);
  static void merge(Counter& target, Reader in);
};

template <>
struct Codec<BoundedCounter>
    : detail::Slot<schema::State::BOUNDED_COUNTER, &schema::State::Builder::initBoundedCounter,
                   &schema::State::Reader::getBoundedCounter> {
  static std::string name() { return "stock"; }
  static void write(const BoundedCounter& stock, Builder out);
  static BoundedCounter read(Reader in);
};

}  // namespace splitkey
