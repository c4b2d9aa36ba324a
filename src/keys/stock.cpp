#include "keys/stock.hpp"

#include <algorithm>
#include <utility>

#include "keys/reshape.hpp"
#include "routing/names.hpp"
#include "splitkey/algebra/quote.hpp"
#include "splitkey/keys/detail/cell_bytes.hpp"

namespace splitkey::detail {
namespace {

constexpr std::int64_t kMinTakesPerRow = 4;
// A key that no user has split can be split by heat, into a number of rows that is not yet known.
constexpr std::int64_t kMinStockForHeat = 16;
// A key that refuses take after take is sold out in effect, whatever remains.
constexpr std::uint32_t kMaxRefusedTakes = 8;

// Responds to a row of `generation` that had less than `amount`. If it consolidates the rows, it
// returns the number that the key had.
std::optional<std::size_t> rebalance_stock(Session& session, const KeyState& key,
                                           std::uint64_t generation, std::int64_t amount) {
  Reshaper reshaper(session, key.name);
  const DirectoryPtr directory = session.read_directory(key.name);
  directory->check(key.name, key.shape);
  if (!directory->move.empty()) {
    reshaper.steer();
    return std::nullopt;
  }
  // Another client has already moved the stock.
  if (!directory->exists() || directory->rows.front().generation != generation) return std::nullopt;

  const std::int64_t stock = read_stock(session, key.name, *directory);
  if (is_plentiful(stock, directory->rows.size()) &&
      stock / std::ssize(directory->rows) >= amount) {
    reshaper.redistribute_stock(directory->epoch);
    return std::nullopt;
  }
  std::optional<std::size_t> previous_count;
  reshaper.steer([&](Directory& next) {
    if (next.epoch != directory->epoch) return;
    previous_count = std::exchange(next.goal, 1);
    next.pooled = true;
  });
  return previous_count;
}

void split_if_plentiful(Session& session, const KeyState& key, std::size_t sub_key_count) try {
  if (!is_plentiful(read_stock(session, key.name, *session.read_directory(key.name)),
                    sub_key_count))
    return;
  Reshaper(session, key.name).steer([&](Directory& next) {
    end_consolidation(next, sub_key_count);
  });
} catch (const Error& error) {
  // The take has its result, and a later write tries again.
  session.tell({Event::Kind::error, key.name, 0, error.what()});
}

}  // namespace

bool is_plentiful(std::int64_t stock, std::size_t sub_key_count, std::int64_t amount) {
  const std::int64_t min_take_count =
      sub_key_count > 1 ? kMinTakesPerRow * static_cast<std::int64_t>(sub_key_count)
                        : kMinStockForHeat;
  return stock / min_take_count >= std::max<std::int64_t>(amount, 1);
}

bool is_restock(std::int64_t amount, std::size_t sub_key_count) {
  return sub_key_count > 1 ? std::cmp_greater_equal(amount, sub_key_count)
                           : amount >= kMinStockForHeat;
}

std::int64_t read_stock(const Session& session, std::string_view key, const Directory& directory) {
  if (directory.layout != CellLayout::stock) return 0;
  std::vector<Request> requests;
  requests.reserve(directory.rows.size());
  for (const Row& row : directory.rows) requests.push_back({row_name(key, row), step::ReadAll{}});
  std::int64_t stock = 0;
  const std::vector<Reply> replies = session.ask(requests);
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (replies[i].header.generation != directory.rows[i].generation) continue;
    for (const Cell& cell : replies[i].cells) stock += from_decimal(cell.value);
  }
  return stock;
}

void end_consolidation(Directory& directory, std::size_t sub_key_count) {
  if (std::exchange(directory.pooled, false))
    directory.goal = std::max(directory.asked, sub_key_count);
}

bool take_stock(Session& session, KeyState& key, std::int64_t amount,
                const std::function<std::shared_ptr<const Receipt>()>& take_from_row) {
  const Backoff backoff = session.create_backoff();
  std::optional<std::size_t> previous_count;
  std::shared_ptr<const Receipt> receipt = take_from_row();
  for (; !receipt->sum && !receipt->from_only_row; receipt = take_from_row()) {
    if (backoff.expired()) {
      throw StoreError("a take of " + std::to_string(amount) + " from the key " + quote(key.name) +
                       " timed out: other clients kept redistributing its stock");
    }
    if (const auto count = rebalance_stock(session, key, receipt->generation, amount))
      previous_count = count;
  }
  const bool is_taken = receipt->sum.has_value();
  const std::uint32_t refused_count =
      is_taken ? key.refused_take_count = 0 : ++key.refused_take_count;
  if (previous_count && refused_count < kMaxRefusedTakes)
    split_if_plentiful(session, key, *previous_count);
  return is_taken;
}

}  // namespace splitkey::detail
