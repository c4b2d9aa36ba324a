#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "splitkey/keys/detail/shape.hpp"
#include "splitkey/keys/ticket.hpp"
#include "splitkey/routing/router.hpp"

namespace splitkey::detail {

class Engine;
struct KeyState;

/// A key with its type erased: the base of every `Key<T>`.
class Handle {
 public:
  Handle(std::shared_ptr<Engine> engine, std::string_view name, const Shape& shape, Router router);

  [[nodiscard]] const std::string& name() const;

  /// How many sub-keys the key has now; 1 if it does not exist.
  [[nodiscard]] std::size_t sub_keys() const;

 protected:
  [[nodiscard]] Ticket post(Change&& change) const;
  /// `post` for a plain add, which most often only changes a number that is already waiting.
  [[nodiscard]] Ticket post_add(std::int64_t amount) const;
  /// Returns once the change is stored, or throws.
  std::shared_ptr<const Receipt> commit(Change&& change) const;

  [[nodiscard]] Gathered gather(const Query& query, bool best_effort = false) const;
  /// A shared or cached whole read. With no age, it uses the client's allowance.
  [[nodiscard]] std::shared_ptr<const void> snapshot(
      std::optional<std::chrono::microseconds> max_age, MakeState make) const;
  [[nodiscard]] std::uint64_t count_cells() const { return gather(query::Counts{}).count(); }

  /// `finish(gather(query))` for each of some keys of one client, in few round trips.
  template <class Keys, class Finish>
  [[nodiscard]] static auto gather_each(const Keys& keys, const Query& query, Finish finish) {
    std::vector<const Handle*> handles;
    handles.reserve(keys.size());
    for (const Handle& key : keys) handles.push_back(&key);
    std::vector<decltype(finish(Gathered{}))> results;
    results.reserve(keys.size());
    visit_each(handles, query, [&](Gathered&& one) { results.push_back(finish(std::move(one))); });
    return results;
  }
  [[nodiscard]] std::string node_of(const RowContent& row) const;

  void resize(std::size_t sub_keys) const;
  /// Takes `amount` from a bounded counter whose rows hold at most `limit`, moving stock between
  /// the rows if necessary. Returns false if the whole key holds less.
  [[nodiscard]] bool take_stock(std::int64_t amount, std::int64_t limit) const;
  /// Makes this client give its later writes to the key a time after `time`.
  void raise_write_time(std::int64_t time) const;

  Router router_;

 private:
  /// Throws `Error` in a child process that has inherited the handle.
  [[nodiscard]] Engine& get_engine() const;
  static void visit_each(std::span<const Handle* const> handles, const Query& query,
                         const std::function<void(Gathered&&)>& visit);

  std::shared_ptr<Engine> engine_;
  std::shared_ptr<KeyState> state_;
};

}  // namespace splitkey::detail
