#include "splitkey/keys/detail/handle.hpp"

#include <utility>

#include "keys/engine.hpp"
#include "keys/gather.hpp"
#include "keys/reshape.hpp"
#include "keys/stock.hpp"

namespace splitkey::detail {

Handle::Handle(std::shared_ptr<Engine> engine, std::string_view name, const Shape& shape,
               Router router)
    : router_(router), engine_(std::move(engine)), state_(get_engine().state_of(name, shape)) {}

Engine& Handle::get_engine() const { return engine_->check_process(); }

const std::string& Handle::name() const { return state_->name; }

std::size_t Handle::sub_keys() const {
  const DirectoryPtr directory = get_engine().session.read_directory(name());
  directory->check(name(), state_->shape);
  return std::max<std::size_t>(directory->rows.size(), 1);
}

Ticket Handle::post(Change&& change) const {
  return Ticket(get_engine().dispatcher.submit({state_, std::move(change), router_, 1, true}));
}

Ticket Handle::post_add(std::int64_t amount) const {
  engine_->check_process();
  if (auto receipt = Dispatcher::join_add(*state_, amount, router_))
    return Ticket(std::move(receipt));
  return post({{.kind = CellOp::Kind::add, .amount = amount}});
}

std::shared_ptr<const Receipt> Handle::commit(Change&& change) const {
  auto receipt = get_engine().dispatcher.submit({state_, std::move(change), router_});
  if (receipt->error) std::rethrow_exception(receipt->error);
  return receipt;
}

Gathered Handle::gather(const Query& query, bool best_effort) const {
  if (!std::holds_alternative<query::OneMember>(query) &&
      !std::holds_alternative<query::Page>(query)) {
    get_engine().watcher.gathering(state_);
  }
  return detail::gather(get_engine().session, *state_, query, best_effort);
}

std::shared_ptr<const void> Handle::snapshot(std::optional<Micros> max_age, MakeState make) const {
  return get_engine().snapshots.read(state_,
                                     max_age.value_or(get_engine().session.tuning.staleness), make);
}

void Handle::visit_each(std::span<const Handle* const> handles, const Query& query,
                        const std::function<void(Gathered&&)>& visit) {
  constexpr std::size_t kKeysARound = 512;
  std::vector<KeyState*> keys;
  for (const Handle* const& handle : handles) {
    if (handle->engine_ != handles.front()->engine_)
      throw InvalidArgument("the keys must be of one client");
    handle->get_engine().watcher.gathering(handle->state_);
    keys.push_back(handle->state_.get());
    if (keys.size() < kKeysARound && &handle != &handles.back()) continue;
    for (Gathered& one : gather_all(handle->get_engine().session, keys, query))
      visit(std::move(one));
    keys.clear();
  }
}

std::string Handle::node_of(const RowContent& row) const {
  return get_engine().session.store->node_of(row.name);
}

void Handle::resize(std::size_t sub_keys) const {
  Session& session = get_engine().session;
  Dispatcher::drain(*state_->queue);
  Reshaper(session, name()).resize(sub_keys, &state_->shape);
}

bool Handle::take_stock(std::int64_t amount, std::int64_t limit) const {
  return detail::take_stock(get_engine().session, *state_, amount, [&] {
    return commit(
        {.op = {.kind = CellOp::Kind::add, .amount = -amount, .limit = limit}, .wants_sum = true});
  });
}

void Handle::raise_write_time(std::int64_t time) const {
  WriteQueue& queue = *state_->queue;
  const std::scoped_lock lock(queue.mutex);
  queue.last_write_time = std::max(queue.last_write_time, time);
}

}  // namespace splitkey::detail
