#include "stores/url.hpp"

#include <charconv>

#include "splitkey/algebra/error.hpp"

namespace splitkey::detail {
namespace {

std::string decoded(std::string_view text) {
  std::string out(cut(text, '%'));
  while (!text.empty()) {
    const std::string_view piece = cut(text, '%');
    unsigned char byte = 0;
    const std::string_view hex = piece.substr(0, 2);
    if (std::from_chars(hex.data(), hex.data() + hex.size(), byte, 16).ptr - hex.data() != 2) {
      throw InvalidArgument(
          "a % in the URL is not followed by two hex digits; write % itself as %25");
    }
    out += static_cast<char>(byte);
    out += piece.substr(2);
  }
  return out;
}

}  // namespace

Url::Url(std::string_view text) : scheme(cut(text, ':')) {
  if (!text.starts_with("//")) throw InvalidArgument("the URL needs :// after its scheme");
  text.remove_prefix(2);
  // Up to the last @, so that a password with a bare / ? or @ is never taken for a host.
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    std::string_view login = text.substr(0, at);
    if (login.find(':') != std::string_view::npos) user = decoded(cut(login, ':'));
    if (login.ends_with('%'))
      throw InvalidArgument("the URL's password ends with %; write it as %25");
    password = decoded(login);
    text.remove_prefix(at + 1);
  }
  std::string_view place = cut(text, '?');
  hosts = cut(place, '/');
  path = place;
  while (!text.empty()) {
    std::string_view option = cut(text, '&');
    const std::string name(cut(option, '='));
    options_[name] = decoded(option);
  }
}

std::optional<std::string> Url::take(const std::string& name) {
  known_ += (known_.empty() ? "" : ", ") + name;
  const auto option = options_.extract(name);
  return option ? std::optional(option.mapped()) : std::nullopt;
}

std::optional<std::uint64_t> Url::take_number(const std::string& name) {
  const std::optional<std::string> text = take(name);
  if (text && !to_number(*text))
    throw InvalidArgument("the URL's " + name + " must be a whole number");
  return text ? to_number(*text) : std::nullopt;
}

std::optional<std::chrono::milliseconds> Url::take_duration(const std::string& name) {
  const std::optional<std::string> text = take(name);
  if (!text) return std::nullopt;
  const bool small = text->ends_with("ms");
  const auto count =
      text->ends_with('s') ? to_number(text->substr(0, text->size() - (small ? 2 : 1))) : 0;
  if (count.value_or(0) == 0 || *count > 1'000'000) {
    throw InvalidArgument("the URL's " + name + " must be a time above zero, such as 500ms or 5s");
  }
  return std::chrono::milliseconds(*count * (small ? 1 : 1'000));
}

void Url::expect_no_more() const {
  if (!options_.empty())
    throw InvalidArgument("the URL has an unknown option; the options are " + known_);
}

}  // namespace splitkey::detail
