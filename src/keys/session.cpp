#include "keys/session.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "routing/names.hpp"
#include "splitkey/algebra/error.hpp"

namespace splitkey::detail {

Session::Session(std::shared_ptr<Store> its_store, const Tuning& its_tuning,
                 std::shared_ptr<Environment> its_environment)
    : store(std::move(its_store)),
      traits(store->traits()),
      tuning(its_tuning),
      environment(std::move(its_environment)),
      id(environment->entropy()) {}

std::vector<Reply> Session::ask(std::span<const Request> requests) const {
  Backoff backoff = create_backoff();
  std::vector<Reply> replies = store->run(requests, tuning.timeout);
  for (;;) {
    std::vector<Request> again;
    std::vector<Reply*> places;
    bool over_quota = false;
    for (std::size_t i = 0; i < replies.size(); ++i) {
      if (replies[i].answered()) continue;
      if (!worth_retrying(replies[i].status) || backoff.expired())
        throw StoreError(replies[i].error);
      over_quota |= replies[i].status == Status::over_quota;
      again.push_back(requests[i]);
      places.push_back(&replies[i]);
    }
    if (again.empty()) return replies;
    counters.retries += again.size();
    if (!backoff.wait_for_retry(over_quota)) continue;
    std::vector<Reply> answers = store->run(again, backoff.left());
    for (std::size_t i = 0; i < places.size(); ++i) *places[i] = std::move(answers[i]);
  }
}

DirectoryPtr Session::read_directory(std::string_view key) const {
  return parse_directory(ask({row_name(key, {}), step::ReadFields{}}).header.directory);
}

DirectoryPtr Session::confirm_directory(std::string_view key) const {
  return parse_directory(ask({row_name(key, {}), step::Direct{}}).header.directory);
}

std::vector<Header> Session::read_headers(std::string_view key, std::span<const Row> rows) const {
  std::vector<Request> requests;
  for (const Row& row : rows) requests.push_back({row_name(key, row), step::ReadFields{}});
  std::vector<Header> headers;
  for (Reply& reply : ask(requests)) headers.push_back(std::move(reply.header));
  return headers;
}

void Session::tell(const Event& event) const noexcept {
  try {
    if (tuning.on_event) tuning.on_event(event);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

std::uint64_t Session::next_sequence(std::uint64_t floor) {
  const auto now = static_cast<std::uint64_t>(environment->wall_clock().count());
  std::uint64_t last = sequence_.load();
  std::uint64_t next = 0;
  do {
    next = std::max({now, last + 1, floor + 1});
  } while (!sequence_.compare_exchange_weak(last, next));
  return next;
}

std::uint64_t Session::next_life() {
  const std::array<std::uint64_t, 2> unique{id, next_sequence()};
  return hash_of({reinterpret_cast<const char*>(unique.data()), sizeof unique});
}

}  // namespace splitkey::detail
