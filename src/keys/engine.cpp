#include "keys/engine.hpp"

#include <algorithm>
#include <thread>

#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail {

void check_key_name(std::string_view name) {
  if (name.empty()) throw InvalidArgument("a key's name cannot be empty");
  if (name.size() > kLongestKey) {
    throw InvalidArgument("the key " + quote(name) + " has " + std::to_string(name.size()) +
                          " bytes, over the limit of 1,024");
  }
}

std::shared_ptr<Engine> Engine::create(std::shared_ptr<Store> store, const Tuning& tuning,
                                       std::shared_ptr<Environment> environment) {
  const auto destroy = [](Engine* engine) {
    // A child leaks it: its threads are gone, and its connections and files are the parent's.
    if (!engine->owner_.is_current()) return;
    // An update's callback may hold the last handle, and is destroyed on a background thread.
    if (on_background_thread()) return std::thread([engine] { delete engine; }).detach();
    delete engine;
  };
  return {new Engine(std::move(store), tuning, std::move(environment)), destroy};
}

void Engine::throw_inherited() {
  throw Error("this client was inherited through fork; call connect in the child process");
}

std::shared_ptr<KeyState> Engine::state_of(std::string_view name, const Shape& shape) {
  check_key_name(name);
  if (has_members(shape.layout) && session.traits.refuses_members != nullptr) {
    throw InvalidArgument("cannot open the key " + quote(name) + " as a " + shape.type + ": " +
                          session.traits.refuses_members);
  }
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<WriteQueue> queue;
  for (auto [found, end] = states_.equal_range(name); found != end; ++found) {
    if (&found->second->shape == &shape) return found->second;
    queue = found->second->queue;
  }
  if (states_.size() >= sweep_at_) {
    // Forgetting a split key would cost its next use a round trip.
    const bool keep_split = states_.size() < kSplitKeysKept;
    std::erase_if(states_, [&](const auto& entry) {
      return entry.second.use_count() == 1 &&
             !(keep_split && entry.second->reader_directory()->epoch > 1);
    });
    sweep_at_ = std::max(kKeysKept, 2 * states_.size());
  }
  // Two shapes of one key route by separate directories, so each is a writer of its own.
  auto state =
      std::make_shared<KeyState>(name, shape, session.id ^ reinterpret_cast<std::uintptr_t>(&shape),
                                 queue ? queue : std::make_shared<WriteQueue>());
  states_.emplace(state->name, state);
  return state;
}

void Engine::note_change(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  auto [state, end] =
      name.empty() ? std::pair(states_.begin(), states_.end()) : states_.equal_range(name);
  for (; state != end; ++state) ++state->second->queue->change_count;
}

void Engine::drain(std::string_view name) {
  std::unique_lock lock(mutex_);
  const auto found = states_.find(name);
  if (found == states_.end()) return;
  const std::shared_ptr<WriteQueue> queue = found->second->queue;
  lock.unlock();
  Dispatcher::drain(*queue);
}

}  // namespace splitkey::detail
