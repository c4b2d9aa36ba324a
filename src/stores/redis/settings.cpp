#include "stores/redis/settings.hpp"

#include "splitkey/algebra/error.hpp"

namespace splitkey::detail::redis {
namespace {

Address seed_of(std::string_view text) {
  std::string_view host;
  if (text.starts_with('[')) {
    host = cut(text, ']').substr(1);
    if (text.starts_with(':')) text.remove_prefix(1);
  } else {
    host = cut(text, ':');
  }
  const std::uint64_t port = text.empty() ? 6379 : to_number(text).value_or(0);
  if (!is_plain(host, "._-:") || port == 0 || port > 65'535) {
    throw InvalidArgument("the URL's hosts must be HOST[:PORT], with commas between them");
  }
  return std::string(host) + ':' + std::to_string(port);
}

}  // namespace

Settings::Settings(Url& url)
    : user(url.user),
      password(url.password),
      space(url.take("namespace").value_or("sk")),
      tls(url.scheme.ends_with("ss") || url.scheme == "valkeys"),
      ca_file(url.take("ca")),
      certificate_file(url.take("cert")),
      key_file(url.take("key")),
      connect_timeout(url.take_duration("connect_timeout").value_or(std::chrono::seconds{2})),
      reply_timeout(url.take_duration("reply_timeout").value_or(std::chrono::seconds{5})),
      replicas(url.take_number("replicas")) {
  const std::string durability = url.take("durability").value_or("strict");
  is_relaxed = durability == "relaxed";
  if (!is_relaxed && durability != "strict")
    throw InvalidArgument(R"(invalid URL option durability: expected "strict" or "relaxed")");
  std::string_view hosts = url.hosts;
  do {
    seeds.push_back(seed_of(cut(hosts, ',')));
  } while (!hosts.empty());
  if (!url.path.empty() && !to_number(url.path)) {
    throw InvalidArgument("the URL's path must be a database number");
  }
  database = to_number(url.path).value_or(0);
  if (!is_plain(space, "._-")) {
    throw InvalidArgument("a namespace has only letters, digits, dots, dashes and underscores");
  }
  if (!tls && (ca_file || certificate_file || key_file)) {
    throw InvalidArgument("the options ca, cert and key need a rediss:// URL");
  }
}

}  // namespace splitkey::detail::redis
