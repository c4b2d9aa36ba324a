#pragma once

// Cap'n Proto 0.9, which Debian 12 has, does not compile as C++20 under Clang 16 or GCC 13 and
// later: it needs reversed comparisons that a correction to the standard took away. For those
// compilers, splitkey::wire puts this file before every source file.

#include <kj/string.h>

namespace kj {

inline bool operator==(const char* a, const StringPtr& b) { return b.operator==(StringPtr(a)); }
inline bool operator!=(const char* a, const StringPtr& b) { return !(a == b); }

}  // namespace kj
