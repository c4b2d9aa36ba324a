#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace splitkey {

inline constexpr std::size_t kMostSubKeys = 1024;
inline constexpr std::size_t kLongestKey = 1024;  ///< in bytes
/// In bytes, for a member, a queued item, or the value of a register or feed entry.
inline constexpr std::size_t kLongestMember = 1 << 20;

/// A key that exists.
struct KeyInfo {
  std::string name;
  std::string type;  ///< as in messages: "counter", "set<string>"
  bool whole = false;
};

/// One sub-key of a key, with its state.
template <class State>
struct SubKey {
  std::string name;
  std::string node;
  std::uint64_t writes = 0;  ///< since a resize last moved it
  State state;
};

/// The result of a best-effort read.
template <class State>
struct Available {
  State state;                       ///< of the sub-keys that answered
  std::vector<std::string> missing;  ///< the names of the others
};

/// Where a paged read of a set goes on. The default is the start. It is plain data, and works with
/// any client.
struct MemberCursor {
  std::uint64_t position = 0;
  std::uint64_t generation = 0;
  std::string within;
};

}  // namespace splitkey
