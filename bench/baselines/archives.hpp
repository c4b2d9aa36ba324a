#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>
#include <sstream>
#include <string>

namespace splitkey::bench {

inline constexpr unsigned kArchiveFlags = boost::archive::no_header | boost::archive::no_codecvt;

template <class T>
std::string save_archive(const T& value) {
  std::ostringstream out;
  boost::archive::binary_oarchive(out, kArchiveFlags) << value;
  return out.str();
}

template <class T>
T load_archive(const std::string& bytes) {
  struct InPlaceBuffer : std::streambuf {
    explicit InPlaceBuffer(const std::string& text) {
      char* const begin = const_cast<char*>(text.data());
      setg(begin, begin, begin + text.size());
    }
  } buffer(bytes);
  T value;
  boost::archive::binary_iarchive(buffer, kArchiveFlags) >> value;
  return value;
}

}  // namespace splitkey::bench
