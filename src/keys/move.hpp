#pragma once

#include <span>
#include <string_view>

#include "keys/directory.hpp"
#include "keys/session.hpp"

namespace splitkey::detail {

/// Removes the cells of sealed rows that no directory lists, a page at a time.
void drop_rows(const Session& session, std::string_view key, std::span<const Row> rows,
               bool may_be_ordered);

/// Replaces a key's directory if it is still `from`, and returns the directory as it then is.
DirectoryPtr replace_directory(const Session& session, std::string_view key,
                               const StoredDirectory& from, const Directory& to);

/// Carries out the move in a confirmed directory, and returns a later directory. Every step can be
/// repeated, and does nothing if it is late, so any number of clients may do this at once.
DirectoryPtr finish_move(const Session& session, std::string_view key,
                         const StoredDirectory& directory);

}  // namespace splitkey::detail
