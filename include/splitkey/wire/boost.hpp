#pragma once

// Makes every encodable type work with `archive << value`, in any Boost.Serialization archive. The
// archive holds the type's message, so a load is checked as `decode` checks it.

#include <boost/serialization/binary_object.hpp>
#include <boost/serialization/nvp.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "splitkey/wire.hpp"

namespace boost::serialization {

template <class Archive, splitkey::Encodable T>
void serialize(Archive& archive, T& value, const unsigned int /*version*/) {
  std::vector<std::byte> bytes;
  if constexpr (Archive::is_saving::value) bytes = splitkey::encode(value);
  std::uint64_t size = bytes.size();
  archive& make_nvp("size", size);
  // In pieces, so that a damaged size allocates no more than the archive holds.
  constexpr std::size_t kPiece = 3 << 18;
  for (std::size_t at = 0; at < size; at += kPiece) {
    const std::size_t length = std::min<std::size_t>(kPiece, size - at);
    if constexpr (Archive::is_loading::value) bytes.resize(at + length);
    binary_object piece(bytes.data() + at, length);
    archive& make_nvp("bytes", piece);
  }
  if constexpr (Archive::is_loading::value) value = splitkey::decode<T>(bytes);
}

}  // namespace boost::serialization
