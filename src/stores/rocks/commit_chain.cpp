#include "stores/rocks/commit_chain.hpp"

#include <fmt/format.h>

#include <cstring>
#include <memory>

#include "stores/rocks/database_error.hpp"
#include "stores/words.hpp"

namespace splitkey::detail {
namespace {

constexpr std::string_view kMarkerPrefix = "splitkey-commit-";

std::string make_marker_key(std::uint64_t sequence) {
  return fmt::format("{}{:020}", kMarkerPrefix, sequence);
}

}  // namespace

CommitChain::CommitChain(rocksdb::DB& db, const std::string& database_path) {
  const std::unique_ptr<rocksdb::Iterator> marker(db.NewIterator({}));
  for (marker->Seek(kMarkerPrefix); marker->Valid() && marker->key().starts_with(kMarkerPrefix);
       marker->Next()) {
    const std::string_view digits = marker->key().ToStringView().substr(kMarkerPrefix.size());
    sequences_.push_back(to_number(digits).value_or(0));
  }
  check_status(marker->status(), "read", database_path);
}

std::optional<std::uint64_t> CommitChain::get_last_intact_sequence() const {
  return sequences_.empty() ? std::nullopt : std::optional(sequences_.front());
}

// A SingleDelete and its Put cancel each other in a flush, so markers leave no tombstones.
void CommitChain::add_markers(rocksdb::WriteBatch& batch, std::uint64_t sequence) const {
  for (const std::uint64_t previous : sequences_)
    batch.SingleDelete(make_marker_key(previous)).PermitUncheckedError();
  batch.Put(make_marker_key(sequence), {}).PermitUncheckedError();
}

rocksdb::WalFilter::WalProcessingOption ReplayFilter::LogRecordFound(
    unsigned long long /*log_number*/, const std::string& /*log_path*/,
    const rocksdb::WriteBatch& batch, rocksdb::WriteBatch* /*new_batch*/, bool* /*is_changed*/) {
  std::uint64_t sequence = 0;  // the first 8 bytes of a batch, little-endian
  std::memcpy(&sequence, batch.Data().data(), sizeof sequence);
  has_gap_ |= sequence > next_sequence_.value_or(sequence);
  next_sequence_ = sequence + batch.Count();
  return max_sequence_ && (has_gap_ || sequence > *max_sequence_)
             ? WalProcessingOption::kStopReplay
             : WalProcessingOption::kContinueProcessing;
}

}  // namespace splitkey::detail
