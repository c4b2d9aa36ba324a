#pragma once

#include <rocksdb/env.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/options.h>
#include <rocksdb/version.h>

#include <deque>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "splitkey/wire.hpp"

namespace splitkey {

/// A merge operator for your own RocksDB, whose values and operands are what `encode` gives for a
/// `T`: whole states or deltas. Link RocksDB yourself.
///
/// A value or operand that does not decode harms only its key, until that is overwritten or
/// deleted: `Get` returns `Corruption`, or a value that `from_value` rejects. It is never skipped
/// or read as empty.
template <class T>
class MergeOperator : public rocksdb::MergeOperator {
  static_assert(require_mergeable<T>);

 public:
  /// Sets this operator in `options`, and bounds the chain of operands that a read must merge.
  static void install(rocksdb::ColumnFamilyOptions& options) {
    options.merge_operator = std::make_shared<MergeOperator>();
    options.max_successive_merges = 64;
#if ROCKSDB_MAJOR * 100 + ROCKSDB_MINOR >= 901
    options.strict_max_successive_merges = true;
#endif
  }

  /// A state as an argument for `Merge` or `Put`.
  [[nodiscard]] static std::string to_value(const T& state) {
    return std::string(detail::as_text(encode(state)));
  }

  /// The state in a result of `Get`. Throws `DecodeError` if it is not one.
  [[nodiscard]] static T from_value(const rocksdb::Slice& value) {
    if (value.starts_with(kCorruptPrefix))
      throw DecodeError("an invalid operand was merged into this key; overwrite or delete it");
    return decode<T>(bytes_of(value));
  }

  /// As `from_value`, but for a key that an invalid operand has harmed, it returns the merge of
  /// the valid operands.
  [[nodiscard]] static T salvage_value(rocksdb::Slice value) {
    remove_corrupt_prefix(value);
    return from_value(value);
  }

  [[nodiscard]] const char* Name() const override { return "splitkey.MergeOperator"; }

  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
#if ROCKSDB_MAJOR >= 8
    // A failure then fails reads of its key, and no flush or compaction.
    out->op_failure_scope = OpFailureScope::kMustMerge;
    const bool may_fail = true;
#else
    // A failure in a flush or compaction would make the whole database unusable.
    const bool may_fail = !in.operand_list.empty() &&
                          std::exchange(newest_read_operand_, {}) == in.operand_list.back().data();
#endif
    return fold(in.existing_value, in.operand_list, may_fail, out->new_value, in.logger);
  }

  /// If it fails, RocksDB keeps the operands.
  bool PartialMergeMulti(const rocksdb::Slice& /*key*/, const std::deque<rocksdb::Slice>& operands,
                         std::string* new_value, rocksdb::Logger* logger) const override {
    return fold(nullptr, operands, true, *new_value, logger);
  }

  /// Only a point read calls this, so it tells `FullMergeV2` that it serves one.
  [[nodiscard]] bool ShouldMerge(const std::vector<rocksdb::Slice>& operands) const override {
    newest_read_operand_ = operands.front().data();
    return false;
  }

 private:
  /// Begins the value of a harmed key. No message begins so: it would have over 10^9 segments.
  static constexpr const char* kCorruptPrefix = "splitkey:corrupt";

  static inline thread_local const char* newest_read_operand_ = nullptr;

  static std::span<const std::byte> bytes_of(const rocksdb::Slice& slice) {
    return detail::as_bytes({slice.data(), slice.size()});
  }

  static bool remove_corrupt_prefix(rocksdb::Slice& value) {
    if (!value.starts_with(kCorruptPrefix)) return false;
    value.remove_prefix(rocksdb::Slice(kCorruptPrefix).size());
    return true;
  }

  // Returns false if `operand` is invalid, or is the value of a harmed key.
  bool merge_operand(T& state, rocksdb::Slice operand, rocksdb::Logger* logger) const {
    try {
      const bool is_corrupt = remove_corrupt_prefix(operand);
      merge_encoded(state, bytes_of(operand));
      return !is_corrupt;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      rocksdb::Error(logger, "%s: %s", Name(), error.what());
      return false;
    }
  }

  // Unless it `may_fail`, an invalid operand gives a value that begins with `kCorruptPrefix`.
  template <class Operands>
  bool fold(const rocksdb::Slice* base, const Operands& operands, bool may_fail,
            std::string& result, rocksdb::Logger* logger) const {
    try {
      T state{};
      bool is_valid = base == nullptr || merge_operand(state, *base, logger);
      for (const rocksdb::Slice& operand : operands)
        is_valid &= merge_operand(state, operand, logger);
      if (!is_valid && may_fail) return false;
      result = is_valid ? to_value(state) : kCorruptPrefix + to_value(state);
      return true;
    } catch (const std::exception& error) {
      // RocksDB is not exception-safe.
      rocksdb::Error(logger, "%s: %s", Name(), error.what());
      return false;
    }
  }
};

}  // namespace splitkey
