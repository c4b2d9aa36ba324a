#include "cli/input/source.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "splitkey/algebra/quote.hpp"

namespace splitkey::cli {
namespace {

constexpr std::size_t kPiece = 1 << 20;

Error unreadable(const std::string& name) {
  return Error{"cannot read " + name + ": " + std::generic_category().message(errno)};
}

}  // namespace

Source::Source(const std::string& path)
    : name_(path == "-" ? "standard input" : detail::printable(path)),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"),
            [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }) {
  if (!file_) throw unreadable(name_);
  buffer_.resize(kPiece);
  head_ = read();
}

std::string_view Source::next() { return head_.empty() ? read() : std::exchange(head_, {}); }

std::string_view Source::read() {
  if (std::feof(file_.get()) != 0) return {};
  const std::size_t size = std::fread(buffer_.data(), 1, buffer_.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw unreadable(name_);
  bytes_read_ += size;
  return {buffer_.data(), size};
}

InvalidArgument Source::error(std::uint64_t line, const std::string& cause) const {
  return InvalidArgument{fmt::format("{}:{}: {}", name_, line, cause)};
}

}  // namespace splitkey::cli
