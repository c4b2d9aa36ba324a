#pragma once

#include <string>

#include "splitkey/types/fifo.hpp"
#include "splitkey/types/unique.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {

template <detail::Scalar T>
struct Codec<Fifo<T>> : detail::Slot<schema::State::FIFO, &schema::State::Builder::initFifo,
                                     &schema::State::Reader::getFifo> {
  static std::string name() { return "fifo<" + detail::name_of<T>() + ">"; }

  static void write(const Fifo<T>& queue, Builder out) {
    detail::write_values<T>(out, queue, queue.size());
  }

  static Fifo<T> read(Reader in) {
    Fifo<T> queue;
    for (const auto item : detail::read_values<T>(in)) queue.push(T(item));
    return queue;
  }
};

template <Member T>
struct Codec<Unique<T>> : detail::Slot<schema::State::UNIQUE, &schema::State::Builder::initUnique,
                                       &schema::State::Reader::getUnique> {
  static std::string name() { return "unique<" + detail::name_of<T>() + ">"; }

  static void write(const Unique<T>& values, Builder out) {
    detail::write_values<T>(out, values.views(), values.size());
  }

  static Unique<T> read(Reader in) {
    const auto values = detail::read_values<T>(in);
    detail::require_ascending(values);
    return Unique<T>::of_ascending(values);
  }
};

}  // namespace splitkey
