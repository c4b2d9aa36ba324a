#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "splitkey/algebra/lane.hpp"
#include "splitkey/base/small_vector.hpp"
#include "splitkey/base/tree.hpp"

namespace splitkey::detail {

/// The name of one insert into a `Set`: a 24-bit slot that represents the lane, above a 40-bit
/// sequence number that counts the lane's inserts from 1.
///
/// In memory a lane's slot is a hash of its id, so that replicas agree on it, and a new lane
/// changes no other dot. If another lane has that slot, it takes the next in a sequence of hashes.
using Dot = std::uint64_t;

inline constexpr int kSequenceBits = 40;
inline constexpr Dot kSequenceMask = (Dot{1} << kSequenceBits) - 1;

/// The dots from `first` to `last`, both included, of one lane.
struct DotRange {
  Dot first;
  Dot last;

  friend bool operator==(const DotRange&, const DotRange&) = default;
};

struct LaneRange {
  Dot first;
  Dot last;
  Lane lane;

  friend bool operator==(const LaneRange&, const LaneRange&) = default;
};

/// Every insert that a set has seen, erased or not: one range for each lane once no delta is
/// missing. A dot that is seen but held by no member was erased, so erasing needs no tombstone.
class CausalContext {
 public:
  static constexpr std::size_t kMaxLaneCount = 8'000'000;

  /// The dot with sequence number 0 in the slot that a lane has, or would get.
  [[nodiscard]] Dot find_slot(Lane lane) const;
  /// The dot of a lane's next insert. Throws `Overflow` if there is none.
  [[nodiscard]] Dot get_next_dot(Lane lane) const;
  /// The range that holds `dot`, or null.
  [[nodiscard]] const LaneRange* find_range(Dot dot) const;

  /// `range` is in the slot that `find_slot` returns for its lane.
  void add(LaneRange range);

  /// Whether no slot represents different lanes in the two contexts.
  [[nodiscard]] bool is_compatible(const CausalContext& other) const;
  /// Sets this empty context to the union of two compatible contexts, and appends their
  /// intersection to `common`, in descending order. Returns false, and changes nothing, if they are
  /// not compatible.
  bool assign_union(const CausalContext& left, const CausalContext& right,
                    SmallVector<DotRange>& common);

  /// The number of dots, or more than `limit` if it is more.
  [[nodiscard]] std::uint64_t count_dots(std::uint64_t limit) const;
  /// In descending order. No two are adjacent.
  [[nodiscard]] const auto& get_ranges() const { return ranges_; }

  friend bool operator==(const CausalContext&, const CausalContext&) = default;

 private:
  // Descending, so that one search finds the range that holds a dot or precedes it.
  struct Layout {
    using Record = LaneRange;
    static constexpr std::size_t kInlineCapacity = 2;

    static Dot get_key(const LaneRange& range) { return ~range.first; }
  };

  /// The last range in the slot of `dot`, or null.
  [[nodiscard]] const LaneRange* find_last_range(Dot dot) const;
  /// As `find_slot`, but with the sequence number of the lane's last insert.
  [[nodiscard]] Dot find_last_dot(Lane lane) const;
  static void check_lane_count(const Tree<Layout>& ranges, std::size_t new_lane_count);

  Tree<Layout> ranges_;
};

}  // namespace splitkey::detail
