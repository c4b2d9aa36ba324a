#include <memory>
#include <utility>

#include "keys/engine.hpp"
#include "splitkey/keys/client.hpp"
#include "stores/open_store.hpp"

namespace splitkey {
namespace {

detail::StoreSettings settings_for(const Options& options) {
  if (options.timeout.count() <= 0) throw InvalidArgument("the timeout must be above zero");
  return {options.timeout, options.access, options.credentials};
}

}  // namespace

void init(std::string_view url, const Options& options) {
  detail::StoreSettings settings = settings_for(options);
  settings.access = Access::create;
  settings.make_table = true;
  static_cast<void>(detail::open_store(url, settings));
}

std::optional<std::string> recover(std::string_view url) { return detail::recover_store(url); }

Client connect(std::string_view url, const Options& options) {
  detail::StoreSettings settings = settings_for(options);
  std::shared_ptr<detail::Store> store = detail::open_store(url, settings);
  const detail::Tuning tuning{.timeout = settings.timeout,
                              .hot = settings.hot,
                              .staleness = options.staleness,
                              .cache_bytes = options.cache_bytes,
                              .on_event = options.on_event};
  return Client(
      detail::Engine::create(std::move(store), tuning, std::make_shared<detail::Environment>()));
}

}  // namespace splitkey
