#pragma once

#include <functional>
#include <string_view>

#include "keys/session.hpp"
#include "routing/names.hpp"
#include "splitkey/keys/client.hpp"

namespace splitkey::detail {

/// Visits, once each, the rows whose names begin with `prefix`.
void for_each_row(const Session& session, std::string_view prefix,
                  const std::function<void(NamedRow&, Header&)>& visit);

RepairReport repair(Session& session);

}  // namespace splitkey::detail
