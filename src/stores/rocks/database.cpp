#include "stores/rocks/database.hpp"

#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include <filesystem>
#include <limits>
#include <utility>

#include "stores/rocks/database_error.hpp"
#include "stores/rocks/open_db.hpp"
#include "stores/words.hpp"

namespace splitkey::detail {
namespace {

namespace fs = std::filesystem;
using rocksdb::WALRecoveryMode;

constexpr std::string_view kFormatKey = "splitkey-format";
constexpr std::string_view kFormat = "1";

/// RocksDB's own log file aborts the process on a full disk, where its assertions are on, as in
/// Debian's build. Failures reach the caller as errors anyway.
struct NoLog : rocksdb::Logger {
  NoLog() : Logger(rocksdb::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

rocksdb::Options make_options() {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.info_log = std::make_shared<NoLog>();
  options.max_open_files = 512;
  // Most inserts first look for a cell that is not there.
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  rocksdb::BlockBasedTableOptions table;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

std::string prepare_directory(std::string path, Database::Mode mode) {
  std::error_code error;
  if (mode != Database::Mode::read) fs::create_directory(path, error);
  if (error) throw_database_error("write to", path, error.message());
  return path;
}

// Table files never change, so they are linked and not copied.
std::string back_up_files(const std::string& path) try {
  fs::path backup_path;
  for (int number = 1; backup_path.empty() || !fs::create_directory(backup_path); ++number)
    backup_path = fs::path(path) / ("before-recovery-" + std::to_string(number));
  for (const fs::directory_entry& file : fs::directory_iterator(path)) {
    if (!file.is_regular_file()) continue;
    const bool is_table = file.path().extension() == ".sst";
    fs::copy(file, backup_path / file.path().filename(),
             is_table ? fs::copy_options::create_hard_links : fs::copy_options::none);
  }
  return backup_path;
} catch (const fs::filesystem_error& error) {
  throw_database_error("back up", path, error.code().message());
}

}  // namespace

bool has_database(const std::string& path) {
  std::error_code error;
  if (fs::exists(path + "/CURRENT", error)) return true;
  if (error) throw_database_error("open", path, error.message());
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const fs::path& file = entry.path();
    if (to_number(file.stem().native()) &&
        (file.extension() == ".sst" || file.extension() == ".log")) {
      throw StoreError(describe_database(path) +
                       " is damaged: its file CURRENT is missing; restore it from a backup");
    }
  }
  return false;
}

Database::Database(std::string path, Mode mode)
    : path_(prepare_directory(std::move(path), mode)), lock_(path_, mode != Mode::read) {
  // Opening to write replaces the manifest and deletes files, so the checks come first.
  if (mode == Mode::recover) {
    if (open_and_find_damage(true)) discard_damaged_commits();
  } else if (has_database(path_)) {
    open_and_verify(true);
  }
  if (mode == Mode::read) return;
  if (!backup_path_) open_and_verify(false);
  exit_guard_.emplace();
  prepare_for_writes();
}

// The logs are already durable. Flushing only spares the next process from replaying much of them.
Database::~Database() {
  if (!is_writable()) return;
  constexpr std::uint64_t kQuickToReplay = 256;
  std::uint64_t entries = 0;
  db_->GetIntProperty(rocksdb::DB::Properties::kNumEntriesActiveMemTable, &entries);
  rocksdb::VectorLogPtr logs;
  db_->GetSortedWalFiles(logs).PermitUncheckedError();
  if (entries > kQuickToReplay || logs.size() > 16) db_->Flush({}).PermitUncheckedError();
}

rocksdb::Status Database::open(WALRecoveryMode recovery_mode, bool is_read_only) {
  db_.reset();
  rocksdb::Options options = make_options();
  options.env = &env_;
  options.wal_filter = &replay_filter_;
  options.wal_recovery_mode = recovery_mode;
  // A process that runs one command would otherwise leave one small table file behind it.
  options.avoid_flush_during_recovery = recovery_mode != WALRecoveryMode::kPointInTimeRecovery;
  return open_db(options, path_, db_, is_read_only);
}

// Returns a description of the damage to the logs, if there is any.
std::optional<std::string> Database::open_and_find_damage(bool is_read_only) {
  const std::optional<std::uint64_t> acknowledged = AcknowledgedFile::read_sequence(path_);
  replay_filter_ = ReplayFilter();
  // An unreadable record is harmless only if it is known not to have been acknowledged.
  const rocksdb::Status status = open(acknowledged ? WALRecoveryMode::kSkipAnyCorruptedRecords
                                                   : WALRecoveryMode::kTolerateCorruptedTailRecords,
                                      is_read_only);
  const bool has_unreadable_record = !acknowledged && is_read_only && status.IsCorruption();
  check_status(
      has_unreadable_record ? open(WALRecoveryMode::kSkipAnyCorruptedRecords, true) : status,
      is_read_only ? "open" : "write to", path_);
  check_format();
  chain_.emplace(*db_, path_);
  if (has_unreadable_record) return "a log has an unreadable record";
  if (replay_filter_.has_gap() || chain_->has_gap() ||
      chain_->get_last_intact_sequence() < acknowledged) {
    return "acknowledged writes are missing from its logs";
  }
  return std::nullopt;
}

void Database::open_and_verify(bool is_read_only) {
  if (const std::optional<std::string> damage = open_and_find_damage(is_read_only)) {
    throw StoreError(describe_database(path_) + " is damaged: " + *damage +
                     "; restore it from a backup, or run `splitkey recover` to keep the writes "
                     "from before the damage");
  }
}

void Database::check_format() const {
  std::string format;
  const rocksdb::Status status = db_->Get({}, kFormatKey, &format);
  if (!status.IsNotFound()) {
    check_status(status, "read", path_);
    if (format == kFormat) return;
    throw StoreError(describe_database(path_) + " has format " + quote(format) +
                     ", which needs a newer splitkey");
  }
  const std::unique_ptr<rocksdb::Iterator> first(db_->NewIterator({}));
  first->SeekToFirst();
  check_status(first->status(), "read", path_);
  if (first->Valid())
    throw StoreError(describe_database(path_) + " is not splitkey's; name another directory");
}

void Database::discard_damaged_commits() {
  backup_path_ = back_up_files(path_);
  replay_filter_ = ReplayFilter(chain_->has_gap() ? chain_->get_last_intact_sequence()
                                                  : std::numeric_limits<std::uint64_t>::max());
  check_status(open(WALRecoveryMode::kPointInTimeRecovery, false), "recover", path_);
  chain_.emplace(*db_, path_);
}

void Database::prepare_for_writes() {
  const std::optional<std::uint64_t> sequence = chain_->get_last_intact_sequence();
  // A gap is visible only after a marker, so the first marker goes into a table file. So does a
  // commit that a crashed process may have written and not synced.
  if (backup_path_ || !sequence || sequence != AcknowledgedFile::read_sequence(path_)) {
    commit({{std::string(kFormatKey), std::string(kFormat)}});
    check_status(db_->Flush({}), "write to", path_);
  }
  acknowledged_.emplace(path_, chain_->get_last_intact_sequence().value());
}

void Database::commit(const Changes& changes) {
  rocksdb::WriteBatch batch;
  for (const auto& [key, value] : changes)
    check_status(value ? batch.Put(key, *value) : batch.Delete(key), "write", path_);
  const std::uint64_t sequence = db_->GetLatestSequenceNumber() + 1;
  chain_->add_markers(batch, sequence);
  rocksdb::WriteOptions options;
  options.sync = true;
  check_status<UnknownOutcome>(db_->Write(options, &batch), "write", path_);
  chain_->advance(sequence);
  if (acknowledged_) acknowledged_->write_sequence(sequence);
}

}  // namespace splitkey::detail
