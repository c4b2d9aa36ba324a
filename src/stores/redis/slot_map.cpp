#include "stores/redis/slot_map.hpp"

#include <algorithm>
#include <boost/crc.hpp>

namespace splitkey::detail::redis {

std::size_t slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1)
    key = key.substr(open + 1, close - open - 1);
  boost::crc_optimal<16, 0x1021, 0, 0, false, false> crc;
  crc.process_bytes(key.data(), key.size());
  return crc.checksum() % kSlots;
}

SlotMap::SlotMap(std::string_view cluster_nodes, const Address& asked, bool by_name)
    : owners_(kSlots) {
  for (const ClusterNode& node : parse_cluster_nodes(cluster_nodes)) {
    const bool has_name = !node.named_address.empty();
    Address address = by_name && has_name ? node.named_address : node.numeric_address;
    if (address.starts_with(':') && host_of(address).empty()) address.insert(0, host_of(asked));
    names_[node.numeric_address] = address;
    if (has_name) names_[node.named_address] = address;
    if (!node.is_failed) nodes_.push_back(address);
    if (!node.slots.empty() || (node.is_primary && !node.is_failed)) primaries_.insert(address);
    if (node.slots.empty()) continue;
    for (const auto [first, last] : node.slots)
      std::fill_n(&owners_[first], last + 1 - first, static_cast<std::uint16_t>(shards_.size()));
    shards_.push_back(address);
  }
}

Address SlotMap::name_of(const Address& node) const {
  const auto name = names_.find(node);
  return name != names_.end() ? name->second : node;
}

}  // namespace splitkey::detail::redis
