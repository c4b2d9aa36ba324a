#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "splitkey/algebra/error.hpp"

namespace splitkey::cli {

/// The bytes of a file, or of standard input for "-", a piece at a time.
class Source {
 public:
  explicit Source(const std::string& path);

  /// The next piece; empty at the end.
  std::string_view next();
  /// What the first call of `next` will give.
  [[nodiscard]] std::string_view head() const { return head_; }
  [[nodiscard]] bool head_is_everything() const { return std::feof(file_.get()) != 0; }
  void skip(std::size_t bytes) { head_.remove_prefix(bytes); }

  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] InvalidArgument error(std::uint64_t line, const std::string& cause) const;

  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  std::string_view read();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  std::string_view head_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace splitkey::cli
