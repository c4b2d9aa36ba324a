#include "splitkey/keys/client.hpp"

#include <algorithm>

#include "keys/board.hpp"
#include "keys/engine.hpp"
#include "keys/repair.hpp"
#include "keys/reshape.hpp"
#include "routing/names.hpp"

namespace splitkey {
namespace {

/// Outdates cached reads when a change is over, however it ended.
struct ChangeNote {
  ~ChangeNote() { engine.note_change(name); }

  detail::Engine& engine;
  std::string_view name;
};

}  // namespace

void Client::flush() const {
  engine_->check_process().dispatcher.drain();
  if (const std::exception_ptr failure = engine_->dispatcher.take_failure()) {
    std::rethrow_exception(failure);
  }
}

bool Client::remove(std::string_view name) const {
  detail::check_key_name(name);
  engine_->check_process().drain(name);
  const ChangeNote note{*engine_, name};
  return detail::Reshaper(engine_->session, name).remove();
}

bool Client::split(std::string_view name, std::size_t sub_keys) const {
  detail::check_key_name(name);
  engine_->check_process().drain(name);
  return detail::Reshaper(engine_->session, name).resize(sub_keys)->exists();
}

std::optional<KeyInfo> Client::find(std::string_view name) const {
  detail::check_key_name(name);
  const detail::DirectoryPtr directory = engine_->check_process().session.read_directory(name);
  if (!directory->exists()) return std::nullopt;
  return KeyInfo{std::string(name), directory->type, directory->whole};
}

std::vector<KeyInfo> Client::list(std::string_view prefix) const {
  std::vector<KeyInfo> keys;
  detail::for_each_row(engine_->check_process().session, detail::root_name_prefix(prefix),
                       [&](detail::NamedRow& root, detail::Header& header) {
                         const auto directory =
                             detail::parse_directory(std::move(header.directory));
                         if (!directory->exists()) return;
                         keys.push_back({std::move(root.key), directory->type, directory->whole});
                       });
  std::ranges::sort(keys, {}, &KeyInfo::name);
  return keys;
}

void Client::bulk(const std::function<void(const Client&)>& work) const {
  engine_->check_process().dispatcher.drain();
  const detail::Session& session = engine_->session;
  const ChangeNote note{*engine_, {}};
  detail::Tuning tuning = session.tuning;
  tuning.hot = 0;  // its client ends with the work, and could not shrink what it split
  session.store->bulk([&](detail::Store& store) {
    const std::shared_ptr<detail::Store> borrowed(session.store, &store);
    const Client client(detail::Engine::create(borrowed, tuning, session.environment));
    work(client);
    client.flush();
    session.counters.add(client.engine_->session.counters);
  });
}

bool Client::is_embedded() const { return engine_->session.traits.embedded; }

std::vector<HotKey> Client::hot_keys() const {
  return detail::hot_and_split(engine_->check_process().session);
}

Metrics Client::metrics() const { return engine_->session.counters.read(); }

RepairReport Client::repair() const { return detail::repair(engine_->check_process().session); }

}  // namespace splitkey
