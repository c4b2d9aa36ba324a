#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "splitkey/stores/access.hpp"
#include "splitkey/stores/credentials.hpp"
#include "stores/store.hpp"

namespace splitkey::detail {

/// What a client says about its store, and a URL may override.
struct StoreSettings {
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  Access access = Access::create;
  CredentialSource credentials = {};
  bool make_table = false;
  double hot = 0;  ///< the writes a second that make one sub-key hot; 0 if splitting gains nothing
};

/// Throws `InvalidArgument` for a bad URL, and `StoreError` if the store cannot be opened. Neither
/// repeats a password.
[[nodiscard]] std::shared_ptr<Store> open_store(std::string_view url, StoreSettings& settings);

/// See `splitkey::recover`.
[[nodiscard]] std::optional<std::string> recover_store(std::string_view url);

}  // namespace splitkey::detail
