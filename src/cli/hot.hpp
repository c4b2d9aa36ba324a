#pragma once

#include "splitkey/keys/client.hpp"

namespace splitkey::cli {

/// Prints the hot and split keys. As a table on a terminal, it redraws until it is interrupted.
void hot(const Client& client, bool json);

}  // namespace splitkey::cli
