#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "keys/key_state.hpp"
#include "keys/session.hpp"

namespace splitkey::detail {

/// Asks the rows of a key, and sees every write acknowledged before the call. It never writes, and
/// never waits for a move.
[[nodiscard]] Gathered gather(const Session& session, KeyState& key, const Query& query,
                              bool best_effort);

/// `gather` for each key, with their requests in shared rounds. The query is for counts, or
/// for everything.
[[nodiscard]] std::vector<Gathered> gather_all(const Session& session,
                                               std::span<KeyState* const> keys, const Query& query);

/// A row that its directory lists and that the store does not have whole.
class LostRow : public StoreError {
 public:
  LostRow(std::string_view key, const Row& row, std::string_view details = {});
};

}  // namespace splitkey::detail
