#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "stores/redis/settings.hpp"

namespace splitkey::detail::redis {

inline constexpr std::size_t kSlots = 16'384;

/// The slots from `first` to `last`, inclusive.
struct SlotRange {
  std::size_t first;
  std::size_t last;
};

/// A slot that is migrating to or from the node that lists it.
struct SlotMigration {
  std::size_t slot;
  std::string_view description;  ///< the direction and the other node's id
};

/// One line of the reply to CLUSTER NODES. It views the reply's text.
struct ClusterNode {
  std::string_view id;
  Address numeric_address;  ///< its host is empty if the node does not know its own
  Address named_address;    ///< empty unless the node announces a host name
  bool is_self = false;
  bool is_primary = false;
  bool is_failed = false;       ///< or not yet connected
  std::string_view primary_id;  ///< of a replica
  std::string_view config_epoch;
  std::vector<SlotRange> slots;
  std::vector<SlotMigration> migrations;  ///< listed only for the node that was asked
};

[[nodiscard]] std::vector<ClusterNode> parse_cluster_nodes(std::string_view text);

}  // namespace splitkey::detail::redis
