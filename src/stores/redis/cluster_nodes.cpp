#include "stores/redis/cluster_nodes.hpp"

#include <string>

namespace splitkey::detail::redis {
namespace {

// Each word is SLOT, FIRST-LAST, [SLOT->-TARGET_ID] or [SLOT-<-SOURCE_ID].
void parse_slots(std::string_view words, ClusterNode& node) {
  while (!words.empty()) {
    std::string_view word = cut(words, ' ');
    const bool is_migration = word.starts_with('[');
    const std::size_t first =
        to_number(cut(word, '-').substr(is_migration ? 1 : 0)).value_or(kSlots);
    const std::size_t last =
        word.empty() || is_migration ? first : to_number(word).value_or(kSlots);
    if (first > last || last >= kSlots) continue;
    if (is_migration) {
      node.migrations.push_back({first, word});
    } else {
      node.slots.push_back({first, last});
    }
  }
}

// ID IP:PORT@BUS_PORT[,HOST_NAME] FLAGS PRIMARY_ID PING PONG CONFIG_EPOCH LINK SLOTS...
ClusterNode parse_line(std::string_view line) {
  ClusterNode node;
  node.id = cut(line, ' ');
  std::string_view endpoint = cut(line, ' ');
  node.numeric_address = cut(endpoint, '@');
  cut(endpoint, ',');
  if (const std::string host_name(cut(endpoint, ',')); !host_name.empty())
    node.named_address = host_name + ':' + port_of(node.numeric_address);
  for (std::string_view flags = cut(line, ' '); !flags.empty();) {
    const std::string_view flag = cut(flags, ',');
    node.is_self |= flag == "myself";
    node.is_primary |= flag == "master";
    node.is_failed |= flag == "fail" || flag == "noaddr" || flag == "handshake";
  }
  node.primary_id = cut(line, ' ');
  cut(line, ' ');
  cut(line, ' ');
  node.config_epoch = cut(line, ' ');
  cut(line, ' ');
  parse_slots(line, node);
  return node;
}

}  // namespace

std::vector<ClusterNode> parse_cluster_nodes(std::string_view text) {
  std::vector<ClusterNode> nodes;
  while (!text.empty()) nodes.push_back(parse_line(cut(text, '\n')));
  return nodes;
}

}  // namespace splitkey::detail::redis
