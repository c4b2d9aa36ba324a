#pragma once

// The merge of two sorted arrays of records, under a policy that says what becomes of each record.

#include <cstddef>
#include <span>
#include <string_view>

#include "splitkey/base/leaf_prefetcher.hpp"
#include "splitkey/base/search.hpp"
#include "splitkey/base/tree_node.hpp"

namespace splitkey::detail {

/// The order of a left and a right record. Both fields are 0 for equal keys.
struct Order {
  Mask is_less;
  Mask is_greater;

  [[nodiscard]] Mask is_equal() const { return ~(is_less | is_greater); }
};

/// The policy of a union. Other policies derive from it, and hide the members that differ.
template <class TreeLayout>
struct UnionPolicy {
  using Layout = TreeLayout;
  using Record = RecordOf<Layout>;

  /// Sets the inputs, neither empty, from which the next calls of `compare` take records.
  void set_inputs(std::span<const Record> /*left*/, std::span<const Record> /*right*/) {}

  [[gnu::always_inline]] static Order compare(const Record& left, const Record& right) {
    const KeyOf<Layout> a = Layout::get_key(left);
    const KeyOf<Layout> b = Layout::get_key(right);
    return {to_mask(a < b), to_mask(b < a)};
  }

  /// Whether `record` replaces `other`. The result is ignored unless their keys are equal.
  static bool is_preferred(const Record& /*record*/, const Record& /*other*/) { return false; }

  /// Whether the result holds a record whose key the other input lacks.
  static bool is_kept(const Record& /*record*/) { return true; }
};

template <class Record>
struct InputCursor {
  InputCursor() = default;
  InputCursor(std::span<const Record> records)  // NOLINT(*-explicit-*)
      : next(records.data()), end(records.data() + records.size()) {}

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end - next); }

  const Record* next = nullptr;
  const Record* end = nullptr;
};

/// Two inputs, and a `LeafCursor` or an `ArrayCursor` for the output.
template <class Record, class Output = LeafCursor<Record>>
struct MergeCursor {
  [[nodiscard]] bool can_step() const {
    return left.next != left.end && right.next != right.end && output.next != output.end;
  }

  InputCursor<Record> left;
  InputCursor<Record> right;
  Output output;
};

/// Consumes the least key of two inputs, which have the given order, with no data-dependent branch.
/// Returns false, and changes nothing, if the record's text does not fit.
template <class Policy, class Cursor>
[[gnu::always_inline]] inline bool merge_step(Policy& policy, Order order, Cursor& cursor) {
  const Mask is_preferred = to_mask(policy.is_preferred(*cursor.right.next, *cursor.left.next));
  const auto& record = *select_pointer(order.is_greater | (~order.is_less & is_preferred),
                                       cursor.right.next, cursor.left.next);
  const Mask is_kept = order.is_equal() | to_mask(policy.is_kept(record));
  if (!write_record<typename Policy::Layout>(cursor.output, record, TextSource::kLeaf, is_kept))
    return false;
  cursor.left.next = advance_if(~order.is_greater, cursor.left.next);
  cursor.right.next = advance_if(~order.is_less, cursor.right.next);
  return true;
}

/// Merges until either input is exhausted or the output is full.
///
/// A branchless step waits for the loads of the step before. So after a batch of steps that all had
/// one order, it continues with a branch on the order, until that changes.
template <class Policy, class Record, class Output>
void merge_until_exhausted(Policy& shared_policy, MergeCursor<Record, Output>& shared_cursor,
                           MergePrefetcher& prefetcher) {
  constexpr std::size_t kBatchSize = LeafPrefetcher::kBatchSize;
  // Local copies cannot alias the output, so they stay in registers.
  Policy policy = shared_policy;
  MergeCursor<Record, Output> cursor = shared_cursor;
  const auto compare_next = [&]() __attribute__((always_inline)) {
    return policy.compare(*cursor.left.next, *cursor.right.next);
  };
  const auto run_uniform_steps = [&](Order expected) __attribute__((always_inline)) {
    for (std::size_t i = 1; cursor.can_step(); ++i) {
      const Order order = compare_next();
      if (order.is_less != expected.is_less || order.is_greater != expected.is_greater) return;
      if (!merge_step(policy, expected, cursor)) return;
      if (i % kBatchSize == 0) prefetcher.prefetch_batch();
    }
  };
  for (std::size_t step_count = kBatchSize; step_count == kBatchSize;) {
    const Record* const left = cursor.left.next;
    const Record* const right = cursor.right.next;
    for (step_count = 0; step_count < kBatchSize && cursor.can_step(); ++step_count) {
      if (!merge_step(policy, compare_next(), cursor)) break;
    }
    prefetcher.prefetch_batch();
    if (cursor.left.next == left) {
      run_uniform_steps({0, kAllOnes});
    } else if (cursor.right.next == right) {
      run_uniform_steps({kAllOnes, 0});
    } else if ((cursor.left.next - left) + (cursor.right.next - right) == 2 * kBatchSize) {
      run_uniform_steps({0, 0});
    }
  }
  shared_policy = policy;
  shared_cursor = cursor;
}

/// Merges two short arrays completely, into an output that has space for both.
template <class Policy, class Record, class Output>
[[gnu::always_inline]] inline void merge_short_arrays(Policy& shared_policy,
                                                      InputCursor<Record> left,
                                                      InputCursor<Record> right, Output& output) {
  Policy policy = shared_policy;
  MergeCursor<Record, Output> cursor{left, right, output};
  const auto has_input = [](InputCursor<Record> input) { return to_mask(input.next != input.end); };
  // One branch for both inputs, and one loop for the rest of either, are fewer mispredictions.
  while ((has_input(cursor.left) & has_input(cursor.right)) != 0)
    merge_step(policy, policy.compare(*cursor.left.next, *cursor.right.next), cursor);
  const Mask is_left = has_input(cursor.left);
  const Record* const end = select_pointer(is_left, left.end, right.end);
  for (const Record* next = select_pointer(is_left, cursor.left.next, cursor.right.next);
       next != end; ++next) {
    write_record<typename Policy::Layout>(cursor.output, *next, TextSource::kLeaf,
                                          to_mask(policy.is_kept(*next)));
    make_opaque(next);
  }
  shared_policy = policy;
  output = cursor.output;
}

}  // namespace splitkey::detail
