#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stores/redis/topology.hpp"

namespace splitkey::detail::redis {

/// Returns every Redis key that begins with `prefix` and exists throughout the call, although
/// servers restart or fail over and slots migrate. A key may be repeated. Throws `StoreError` if a
/// server does not reply within `timeout`.
[[nodiscard]] std::vector<std::string> scan_keys(Network& network, Topology& topology,
                                                 const Settings& settings, std::string_view prefix,
                                                 std::chrono::milliseconds timeout);

}  // namespace splitkey::detail::redis
