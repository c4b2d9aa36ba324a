#include "keys/batch.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "keys/gather.hpp"
#include "keys/move.hpp"
#include "keys/reshape.hpp"
#include "keys/stock.hpp"
#include "routing/names.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail {
namespace {

constexpr std::size_t kBytesARound = 4 << 20;

std::optional<std::string> only_cell(Reply& reply) {
  if (reply.cells.empty()) return std::nullopt;
  return std::move(reply.cells.front().value);
}

bool has_ended(const Pending* write) { return write->receipt->ended.load() != 0; }

std::string message_of(const std::exception_ptr& error) try {
  std::rethrow_exception(error);
} catch (const std::exception& cause) {
  return cause.what();
} catch (...) {
  return "an update threw something that is not a std::exception";
}

}  // namespace

Batch::Batch(Session& session, Watcher& watcher, std::vector<Pending> writes,
             const FailureSink& on_failure)
    : session_(session),
      watcher_(watcher),
      key_(writes.front().key),
      on_failure_(on_failure),
      writes_(std::move(writes)),
      deadline_(session.create_backoff()) {
  todo_.reserve(writes_.size());
  for (auto write = writes_.rbegin(); write != writes_.rend(); ++write) todo_.push_back(&*write);
}

void Batch::send(std::vector<Request>& requests) {
  if (attempts_.empty() && refusing_.empty()) route();
  for (Attempt& attempt : attempts_) requests.push_back(std::move(attempt.request));
}

// Deals the next writes among the rows. Edits and cell operations go in separate rounds, and so do
// writes of different shapes.
void Batch::route() {
  if (key_ != todo_.back()->key) key_ = todo_.back()->key;
  gathered_key_.reset();
  const std::vector<Row>& rows = key_->confirmed->rows;
  const std::uint64_t home = (session_.id ^ key_->hash) / 2;
  const std::uint64_t turn = home + ++key_->turn;
  // Stock must drain evenly, since its rows move into one when the first runs short.
  const bool stays = session_.traits.charges_for_marks && key_->shape.layout != CellLayout::stock;
  const std::uint64_t chance = session_.environment->random();
  const auto row_of = [&](const Pending& write) -> std::size_t {
    if (rows.size() == 1) return 0;
    if (has_members(key_->shape.layout)) {
      return owner_of(rows, position_of(hash_of(write.change.op.field)));
    }
    if (write.router.kind == Router::Kind::by_hash) return write.router.hash % rows.size();
    if (write.router.kind == Router::Kind::usual && stays) return home % rows.size();
    return (write.router.kind == Router::Kind::random ? chance : turn) % rows.size();
  };

  std::map<std::size_t, std::vector<Pending*>> by_row;
  const bool edits = static_cast<bool>(todo_.back()->change.edit);
  for (std::size_t bytes = 0;
       bytes < kBytesARound && !todo_.empty() &&
       static_cast<bool>(todo_.back()->change.edit) == edits && todo_.back()->key == key_;
       todo_.pop_back()) {
    bytes += todo_.back()->get_size();
    by_row[row_of(*todo_.back())].push_back(todo_.back());
  }
  for (auto& [row, writes] : by_row) {
    Attempt& attempt = attempts_.emplace_back(Attempt{rows[row], std::move(writes)});
    attempt.request = request_for(attempt);
  }
}

Request Batch::request_for(Attempt& attempt) {
  std::string row = row_name(key_->name, attempt.row);
  const std::string lane = std::to_string(attempt.row.index);
  if (!key_->confirmed->exists() && life_ == 0) life_ = session_.next_life();
  if (attempt.writes.front()->change.edit) return {std::move(row), step::ReadFields{{lane}, true}};

  std::vector<CellOp> ops;
  ops.reserve(attempt.writes.size());
  for (const Pending* write : attempt.writes) {
    ops.push_back(write->change.op);
    if (!has_members(key_->shape.layout)) ops.back().field = lane;
  }
  return {std::move(row), guarded(attempt, std::move(ops)),
          key_->shape.layout == CellLayout::ordered};
}

step::Write Batch::guarded(const Attempt& attempt, std::vector<CellOp> ops) {
  step::Write write{attempt.row.generation, key_->writer, session_.next_sequence(), std::move(ops)};
  for (const Pending* pending : attempt.writes) write.writes += pending->writes;
  // A mark outlives the retries of its batch, unless clocks differ by minutes.
  const Micros kept = std::max<Micros>(2 * session_.tuning.timeout, std::chrono::minutes{2});
  write.forget_before =
      write.sequence - std::min(write.sequence, static_cast<std::uint64_t>(kept.count()));
  write.most_marks = session_.tuning.most_marks;
  if (attempt.row.generation == 1) {
    // Only the first generation can be reached without a directory, or be wiped and made anew.
    write.claim = claim_of(key_->shape);
    write.directory = key_->confirmed->text;
    if (write.directory.empty()) {
      Directory first;
      first.begin_life(key_->shape, life_);
      write.directory = first.to_text();
    }
  }
  return write;
}

bool Batch::receive(std::span<Request> requests, std::span<Reply> replies) {
  try {
    bool advanced = false;
    bool acknowledged = false;
    throttled_ = false;
    std::string trouble = "its writes kept conflicting, or it was being resized";
    for (std::size_t i = 0; i < attempts_.size(); ++i) {
      Attempt& attempt = attempts_[i];
      attempt.request = std::move(requests[i]);
      const Status status = replies[i].status;
      if (status != Status::done) ++session_.counters.retries;
      throttled_ |= status == Status::throttled || status == Status::over_quota;
      if (attempt.request.is_read()) continue;
      if (status == Status::throttled) watcher_.throttled(key_);
      attempt.doubtful |= status == Status::lost || status == Status::stranded;
      // Settled first, so that nothing thrown below can misreport a write that applied.
      if (status == Status::done) acknowledge(attempt, replies[i]);
      if (status == Status::refused || status == Status::conflict) attempt.doubtful = false;
      acknowledged |= status == Status::done;
    }
    for (std::size_t i = 0; i < attempts_.size(); ++i) {
      if (!replies[i].answered()) trouble = replies[i].error;
      advanced |= resolve(attempts_[i], replies[i]);
    }
    std::erase_if(attempts_, [](const Attempt& attempt) { return attempt.writes.empty(); });
    if (attempts_.empty() && !refusing_.empty()) advanced = reroute();
    if (attempts_.empty()) maintain();
    if (acknowledged) deadline_ = session_.create_backoff();
    if (!finished() && !advanced && deadline_.expired()) {
      throw StoreError("a write to the key " + quote(key_->name) + " timed out: " + trouble);
    }
    return advanced;
  } catch (const WrongType&) {
    give_up(std::current_exception(), true);
  } catch (const std::exception&) {
    give_up(std::current_exception());
  }
  return true;
}

// Decides what becomes of an attempt, and empties it unless it is to be sent again. Returns whether
// the next request can go at once.
bool Batch::resolve(Attempt& attempt, Reply& reply) {
  if (worth_retrying(reply.status)) return false;
  if (!reply.answered()) throw StoreError(reply.error);
  if (attempt.request.is_read()) {
    reply.status = edit(attempt, reply);
    if (reply.status == Status::done) return true;
  } else if (attempt.row.is_root()) {
    adopt(std::move(reply.header.directory));
  }
  if (reply.status == Status::forgotten) {
    if (attempt.doubtful) throw StoreError("the store no longer remembers this write");
    // No copy can have applied, so the batch may take a later number.
    std::get<step::Write>(attempt.request.step).sequence =
        session_.next_sequence(reply.header.forgotten);
    return true;
  }
  if (reply.status == Status::refused) refusing_.push_back(attempt.row);
  if (reply.status != Status::done)
    todo_.insert(todo_.end(), attempt.writes.rbegin(), attempt.writes.rend());
  attempt.writes.clear();
  return reply.status == Status::done;
}

// Applies the edits to the cell that was read, and makes the request that stores it. Returns
// `refused` if the row is not the open one that was meant, and `conflict` if the edits must be
// routed again.
Status Batch::edit(Attempt& attempt, Reply& reply) {
  if (!reply.header.is(RowState::open, attempt.row.generation)) return Status::refused;
  std::uint64_t life = key_->confirmed->life;
  if (attempt.row.generation == 1) {
    const DirectoryPtr directory = parse_directory(reply.header.directory);
    directory->check(key_->name, key_->shape);
    life = directory->exists() ? directory->life : life_ / kMostSubKeys * kMostSubKeys;
  }
  const Lane lane{life + attempt.row.index};
  const std::optional<std::string> stored = only_cell(reply);
  std::unique_ptr<OpenCell> cell = apply_edits(attempt, lane, stored);

  // A merge has the lowest precision or capacity of any lane, so a lane must start with the key's.
  const bool has_other_lanes = !attempt.row.is_root() || reply.header.cells > (stored ? 1 : 0);
  if (has_other_lanes && !attempt.writes.empty()) {
    const InheritedParameters inherited =
        cell->inherit_parameters(stored, [&]() -> const Gathered& {
          if (!gathered_key_) gathered_key_ = gather(session_, *key_, query::Everything{}, false);
          return *gathered_key_;
        });
    // An earlier write, to another row, may be about to set the parameter.
    if (inherited.has_new_parameter &&
        !std::all_of(writes_.data(), std::ranges::min(attempt.writes),
                     [](const Pending& earlier) { return has_ended(&earlier); })) {
      return Status::conflict;
    }
    if (inherited.cell) cell = apply_edits(attempt, lane, inherited.cell);
  }

  std::vector<CellOp> ops = cell->close(std::to_string(attempt.row.index));
  if (ops.empty()) {
    for (Pending* write : std::exchange(attempt.writes, {})) end(*write, Outcome::applied);
    return Status::done;
  }
  step::Write write = guarded(attempt, std::move(ops));
  write.version = reply.header.version;
  attempt.request.step = std::move(write);
  return Status::done;
}

// Rejects, and removes from the attempt, each edit that throws.
std::unique_ptr<OpenCell> Batch::apply_edits(Attempt& attempt, Lane lane,
                                             const std::optional<std::string>& stored) {
  const FetchCell fetch = [this, row = attempt.request.row](const std::string& field) {
    Reply cell = session_.ask({row, step::ReadFields{{field}}});
    return only_cell(cell);
  };
  std::unique_ptr<OpenCell> cell = key_->shape.open(stored, fetch);
  for (std::size_t i = 0; i < attempt.writes.size();) {
    try {
      attempt.writes[i]->change.edit(*cell, lane);
      ++i;
    } catch (...) {
      // It may have changed part of the state, so the others start over without it.
      end(*attempt.writes[i], Outcome::rejected, std::current_exception());
      std::erase_if(attempt.writes, has_ended);
      cell = key_->shape.open(stored, fetch);
      i = 0;
    }
  }
  return cell;
}

void Batch::acknowledge(const Attempt& attempt, const Reply& reply) {
  outgrown_ |= has_members(key_->shape.layout) && reply.header.cells > session_.tuning.most_members;
  const auto& sent = std::get<step::Write>(attempt.request.step);
  session_.counters.count_commit(sent.writes);
  watcher_.committed(key_, attempt.row, reply.header.version, sent.sequence);
  auto sum = reply.sums.begin();
  for (Pending* write : attempt.writes) {
    const Change& change = write->change;
    if (change.edit || change.op.kind != CellOp::Kind::add) {
      end(*write, Outcome::applied);
      continue;
    }
    const std::optional<std::int64_t> answer = *sum++;
    write->receipt->sum = answer;
    write->receipt->from_only_row = attempt.row.is_root();
    write->receipt->generation = attempt.row.generation;
    if (key_->shape.layout == CellLayout::stock && answer) {
      has_plentiful_stock_ = is_plentiful(*answer, key_->confirmed->asked, -change.op.amount);
      restocked_ |= is_restock(change.op.amount, key_->confirmed->asked) ||
                    (change.op.amount > 0 && has_plentiful_stock_);
    }
    if (answer || change.wants_sum) {
      end(*write, Outcome::applied);
    } else {
      end(*write, Outcome::rejected,
          std::make_exception_ptr(Overflow("adding " + std::to_string(change.op.amount) +
                                           " to the key " + quote(key_->name) +
                                           " would overflow it; nothing was added")));
    }
  }
}

void Batch::adopt(std::string directory) {
  if (directory == key_->confirmed->text) return;
  DirectoryPtr parsed = parse_directory(std::move(directory));
  if (!parsed->rows.empty() && parsed->text.starts_with(claim_of(key_->shape))) {
    // A client that has just arrived may not stay long enough to wait.
    if (parsed->pooled && !key_->confirmed->exists())
      key_->plentiful_since = session_.environment->elapsed() - session_.tuning.patience_with_moves;
    key_->confirmed = parsed;
    key_->saw(std::move(parsed));
  }
}

// Finds out why rows refused. Returns false if the writes must wait for a move.
bool Batch::reroute() {
  std::vector<Row> refusing = std::exchange(refusing_, {});
  const auto listed = [&](const DirectoryPtr& directory) {
    return std::ranges::find_if(refusing, [&](const Row& row) { return directory->lists(row); });
  };
  if (listed(key_->confirmed) == refusing.end()) return true;

  DirectoryPtr directory = session_.confirm_directory(key_->name);
  directory->check(key_->name, key_->shape);
  if (const auto stuck = listed(directory); stuck != refusing.end()) {
    if (directory->move.empty()) throw LostRow(key_->name, *stuck);
    const Micros now = session_.environment->elapsed();
    if (!waiting_since_) waiting_since_ = now;
    const Tuning& tuning = session_.tuning;
    if (now - *waiting_since_ < std::min(tuning.patience_with_moves, tuning.timeout / 4)) {
      refusing_ = std::move(refusing);
      return false;
    }
    directory = finish_move(session_, key_->name, *directory);
    directory->check(key_->name, key_->shape);
  }
  waiting_since_.reset();
  if (directory->rows.empty()) directory = Reshaper(session_, key_->name).create(key_->shape);
  key_->confirmed = directory;
  key_->saw(std::move(directory));
  return true;
}

// Splits a row that has grown too large, or stock that is plentiful again.
void Batch::maintain() {
  const bool outgrown = std::exchange(outgrown_, false) && !key_->confirmed->whole;
  bool is_splittable = std::exchange(restocked_, false) && key_->confirmed->pooled;
  if (!key_->confirmed->pooled) key_->plentiful_since.reset();
  if (std::exchange(has_plentiful_stock_, false) && key_->confirmed->pooled) {
    // A client that has consolidated the rows for a large take needs time to make it.
    const Micros now = session_.environment->elapsed();
    key_->plentiful_since = key_->plentiful_since.value_or(now);
    is_splittable |= now - *key_->plentiful_since >= session_.tuning.patience_with_moves;
  }
  if (!outgrown && !is_splittable) return;
  key_->plentiful_since.reset();
  try {
    adopt(Reshaper(session_, key_->name)
              .steer([](Directory& next) { end_consolidation(next, next.asked); })
              ->text);
  } catch (const StoreError&) {  // NOLINT(bugprone-empty-catch): the next write tries again
  }
}

void Batch::end(Pending& write, Outcome outcome, std::exception_ptr error) {
  Receipt& receipt = *write.receipt;
  receipt.outcome = outcome;
  receipt.error = std::move(error);
  if (outcome != Outcome::rejected) ++key_->queue->change_count;
  if (write.async && outcome != Outcome::applied) {
    on_failure_(receipt);
    session_.tell({Event::Kind::error, key_->name, 0, message_of(receipt.error)});
  }
  receipt.ended.store(1, std::memory_order_release);
  receipt.ended.notify_all();
}

void Batch::give_up(const std::exception_ptr& error, bool is_only_this_shape) {
  const std::exception_ptr unknown =
      std::make_exception_ptr(UnknownOutcome("a write to the key " + quote(key_->name) +
                                             " may or may not have applied: " + message_of(error)));
  for (const Attempt& attempt : std::exchange(attempts_, {})) {
    for (Pending* write : attempt.writes) {
      if (attempt.doubtful && !has_ended(write)) end(*write, Outcome::unknown, unknown);
    }
  }
  // The writes in flight precede every write of a later shape.
  while (!todo_.empty() && (!is_only_this_shape || todo_.back()->key == key_)) todo_.pop_back();
  Pending* const next_shape = todo_.empty() ? writes_.data() + writes_.size() : todo_.back();
  for (Pending& write : std::span(writes_.data(), next_shape)) {
    if (!has_ended(&write)) end(write, Outcome::rejected, error);
  }
  refusing_.clear();
  waiting_since_.reset();
}

void commit_all(Session& session, std::span<Batch> batches,
                const std::function<void(Batch&)>& done) {
  std::vector<Batch*> open;
  for (Batch& batch : batches) open.push_back(&batch);
  Backoff backoff = session.create_backoff();
  while (!open.empty()) {
    std::vector<Request> requests;
    std::vector<std::size_t> starts{0};
    for (Batch* batch : open) {
      batch->send(requests);
      starts.push_back(requests.size());
    }
    std::vector<Reply> replies = session.store->run(requests, open.front()->time_left());
    bool advanced = false;
    bool throttled = false;
    for (std::size_t i = 0; i < open.size(); ++i) {
      const std::size_t count = starts[i + 1] - starts[i];
      advanced |= open[i]->receive(std::span(requests).subspan(starts[i], count),
                                   std::span(replies).subspan(starts[i], count));
      throttled |= open[i]->throttled();
      if (open[i]->finished()) done(*std::exchange(open[i], nullptr));
    }
    std::erase(open, nullptr);
    if (backoff.expired()) backoff = session.create_backoff();
    if (!advanced) backoff.pause(throttled);
  }
}

}  // namespace splitkey::detail
