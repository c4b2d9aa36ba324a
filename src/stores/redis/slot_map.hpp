#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "stores/redis/cluster_nodes.hpp"

namespace splitkey::detail::redis {

/// The cluster slot of a Redis key: the CRC16 of its hash tag, or of all of it.
[[nodiscard]] std::size_t slot_of(std::string_view key);

/// Which primary serves each slot. A single server serves them all.
class SlotMap {
 public:
  explicit SlotMap(const Address& server) : shards_{server}, primaries_{server}, nodes_{server} {}
  /// From what the node `asked` answered to CLUSTER NODES.
  /// Nodes go by the host names that they announce only if `by_name`, which certificates need.
  SlotMap(std::string_view cluster_nodes, const Address& asked, bool by_name);

  /// Requires at least one shard.
  [[nodiscard]] const Address& get_primary(std::string_view key) const {
    return shards_[owners_.empty() ? 0 : owners_[slot_of(key)]];
  }
  /// The number of primaries that serve slots.
  [[nodiscard]] std::size_t get_shard_count() const { return shards_.size(); }
  /// Every node that can hold keys: also a primary that is importing its first slot.
  [[nodiscard]] const std::set<Address>& get_primaries() const { return primaries_; }
  /// Every node worth asking for a newer map.
  [[nodiscard]] const std::vector<Address>& nodes() const { return nodes_; }

  /// The address by which the map knows the node that a redirection names.
  [[nodiscard]] Address name_of(const Address& node) const;

 private:
  std::vector<Address> shards_;
  std::set<Address> primaries_;
  std::vector<Address> nodes_;
  std::map<Address, Address> names_;
  std::vector<std::uint16_t> owners_;
};

}  // namespace splitkey::detail::redis
