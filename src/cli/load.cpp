#include "cli/load.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <type_traits>

#include "cli/fold.hpp"
#include "cli/input/columns.hpp"
#include "cli/input/number.hpp"
#include "cli/input/read_ahead.hpp"
#include "cli/interruption.hpp"
#include "cli/ledger.hpp"
#include "cli/progress.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::cli {
namespace {

using detail::quote;
using Members = GrowSet<std::string>;

std::string count_of(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string label_of(const std::string& column) {
  return "column " + (column_number(column) ? column : quote(column));
}

std::string scale_advice(int decimals) {
  constexpr std::array kUnits{"tenths", "hundredths", "thousandths"};
  if (decimals > 18) return {};
  return fmt::format(
      "; pass --scale {} to count {}", decimals,
      decimals <= 3 ? kUnits.at(static_cast<std::size_t>(decimals) - 1) : "smaller units");
}

struct Outbox {
  Ledger& ledger;
  const Interruption& interruption;
};

/// Loads keys of type `T`, whose rows fold into a `Partial`.
template <class T, class Partial = T>
class Loader {
  static constexpr bool kTakesText =
      std::is_same_v<Partial, Members> || std::is_same_v<T, Distinct>;
  using Entry = typename Fold<Partial>::Entry;

 public:
  explicit Loader(const LoadOptions& options)
      // The key itself routes a set's members, so they need no dealing.
      : options_(options),
        source_(options.file),
        fold_(std::is_same_v<Partial, Members> ? 1 : options.split.value_or(1)) {}

  std::string run(const std::function<Client()>& open_store) {
    read_rows_ahead(
        source_, options_.rows,
        [this](std::span<const InputRow> rows) {
          for (const InputRow& row : rows) take(row);
        },
        [this](std::uint64_t line) {
          progress_.show("reading {}: line {}, {} MB", source_.name(), line,
                         source_.bytes_read() / 1'000'000);
        });
    const auto keys = fold_.sorted();
    const Client store = open_store();
    const Interruption interruption(store.is_embedded() ? "interrupted; nothing was written"
                                                        : "interrupted");
    store.bulk([&](const Client& client) {
      Ledger ledger;
      std::size_t written = 0;
      for (const auto& [name, entry] : keys) {
        if (written++ % 256 == 0) progress_.show("writing key {} of {}", written, keys.size());
        if (ledger.troubled()) {
          if (store.is_embedded()) break;
          ledger.skip(name);
          continue;
        }
        try {
          interruption.check();
          write(client, name, *entry, {ledger, interruption});
        } catch (const Error&) {
          ledger.skip(name, std::current_exception());
        }
      }
      ledger.close(options_.prefix, !store.is_embedded());
    });
    return summary(keys.size());
  }

 private:
  void take(const InputRow& row) {
    if (row.key.empty()) {
      ++empty_keys_;
    } else if (options_.rows.value && (kTakesText ? row.value : trimmed(row.value)).empty()) {
      ++empty_values_;
    } else if (options_.prefix.size() + row.key.size() > kLongestKey) {
      throw source_.error(
          row.line, label_of(options_.rows.key) + " gives a key over the limit of 1,024 bytes");
    } else if constexpr (kTakesText) {
      if (row.value.size() > kLongestMember) throw bad_value(row, "is over the limit of 1 MiB");
      Partial& partial = fold_.next(row.key);
      if constexpr (std::is_same_v<T, Distinct>) {
        // The key's precision is not yet known, and a sketch can only be lowered to it.
        if (partial.parts().precision == 0) partial = Distinct(Distinct::kGreatestPrecision);
      }
      partial.insert(row.value);
    } else if constexpr (std::is_same_v<T, Counter>) {
      add(row);
    } else {
      fold_.next(row.key).update(number_in(row));
    }
  }

  void add(const InputRow& row) try {
    fold_.next(row.key).combine(Sum{options_.rows.value ? number_in(row) : 1});
  } catch (const Overflow&) {
    throw bad_value(row, "overflows the 64-bit sum of the key " + quote(row.key));
  }

  [[nodiscard]] std::int64_t number_in(const InputRow& row) const {
    if (row.dots_may_group && options_.scale < 3 && has_thousands_dot(row.value)) {
      throw bad_value(row,
                      "is ambiguous in a file with semicolons, where a dot can mark "
                      "thousands; remove the dot, or pass --scale 3 if it marks decimals");
    }
    const Number number = parse_number(row.value, options_.scale);
    if (number.problem == Number::Problem::none) return number.value;
    const bool fraction = number.problem == Number::Problem::fraction;
    throw bad_value(row, number.complaint() + (fraction ? scale_advice(number.decimals) : ""));
  }

  [[nodiscard]] InvalidArgument bad_value(const InputRow& row, const std::string& complaint) const {
    return source_.error(
        row.line, fmt::format("{} holds {}, which {}", label_of(options_.rows.value.value_or("")),
                              quote(row.value), complaint));
  }

  void write(const Client& client, std::string_view name, Entry& entry, const Outbox& outbox) {
    const Key<T> key = client.key<T>(options_.prefix + std::string(name));
    const bool split = options_.split && fold_.is_hot(entry);
    if constexpr (std::is_same_v<T, Counter>) check_total(key, entry, split);
    if (!split) {
      entry.collapse();
      return send(key, entry.first, name, outbox);
    }
    key.split(*options_.split);
    ++split_keys_;
    send(key.routed(Router::by_hash(0)), entry.first, name, outbox);
    for (std::size_t i = 0; i < entry.others.size(); ++i) {
      send(key.routed(Router::by_hash(i + 1)), entry.others[i], name, outbox);
    }
  }

  // A store checks each partial alone, so it would take sums that overflow only together.
  void check_total(const Key<Counter>& key, const Entry& entry, bool split) const try {
    std::vector<Sum> sums = entry.others;
    sums.push_back(entry.first);
    Sum total = Sum::total(sums);
    if (split || total.amount != static_cast<std::int32_t>(total.amount)) {
      total.combine({key.read().value()});
    }
  } catch (const Overflow&) {
    throw Overflow(source_.name() + " would overflow the 64-bit sum of the key " +
                   quote(key.name()));
  }

  static void send(const Key<T>& key, Partial& partial, std::string_view name,
                   const Outbox& outbox) {
    Ledger& ledger = outbox.ledger;
    if constexpr (std::is_same_v<T, Counter>) {
      ledger.add(name, key.add_async(partial.amount));
    } else if constexpr (std::is_same_v<T, Distinct>) {
      ledger.add(name, key.update_async([loaded = std::move(partial)](Distinct& stored, Lane) {
        stored.merge(Distinct(stored.precision()));
        stored.merge(loaded);
      }));
    } else if constexpr (kTakesText) {
      for (const std::string& member : std::exchange(partial, {})) {
        outbox.interruption.check();
        if (ledger.troubled()) return ledger.skip(name);
        ledger.add(name, key.insert_async(member));
      }
    } else if (const auto& best = partial.value()) {
      ledger.add(name, key.update_async(*best));
    }
  }

  [[nodiscard]] std::string summary(std::size_t keys) const {
    std::string text = "loaded " + count_of(fold_.rows(), "row") + " into " + count_of(keys, "key");
    if (options_.split > 1U) {
      text += fmt::format("; split {} {} ways", count_of(split_keys_, "key"), *options_.split);
    }
    if (empty_keys_ > 0) text += "; skipped " + count_of(empty_keys_, "row") + " with an empty key";
    if (empty_values_ > 0)
      text += "; skipped " + count_of(empty_values_, "row") + " with an empty value";
    return text;
  }

  const LoadOptions& options_;
  Source source_;
  Fold<Partial> fold_;
  Progress progress_;
  std::uint64_t empty_keys_ = 0;
  std::uint64_t empty_values_ = 0;
  std::uint64_t split_keys_ = 0;
};

std::string run_loader(const LoadOptions& options, const std::function<Client()>& open_store) {
  if (options.type == "max") return Loader<Max<std::int64_t>>(options).run(open_store);
  if (options.type == "min") return Loader<Min<std::int64_t>>(options).run(open_store);
  if (options.type == "set") return Loader<Set<std::string>, Members>(options).run(open_store);
  if (options.type == "distinct") return Loader<Distinct>(options).run(open_store);
  return Loader<Counter, Sum>(options).run(open_store);
}

}  // namespace

void load(const LoadOptions& options, const std::function<Client()>& open_store) {
  fmt::print("{}\n", run_loader(options, open_store));
}

}  // namespace splitkey::cli
