#pragma once

#include <rocksdb/status.h>

#include <string>
#include <string_view>

#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::detail {

[[nodiscard]] inline std::string describe_database(const std::string& path) {
  return "the database " + quote(path);
}

/// `operation` completes "cannot ... the database".
template <class Failure = StoreError>
[[noreturn]] void throw_database_error(const char* operation, const std::string& path,
                                       std::string_view cause) {
  throw Failure("cannot " + std::string(operation) + " " + describe_database(path) + ": " +
                printable(cause));
}

template <class Failure = StoreError>
void check_status(const rocksdb::Status& status, const char* operation, const std::string& path) {
  if (!status.ok()) throw_database_error<Failure>(operation, path, status.ToString());
}

}  // namespace splitkey::detail
