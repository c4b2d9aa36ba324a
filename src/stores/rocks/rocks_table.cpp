#include "stores/rocks/rocks_table.hpp"

#include <utility>

#include "stores/rocks/database.hpp"
#include "stores/rocks/database_error.hpp"

namespace splitkey::detail {
namespace {

class RocksView : public View {
 public:
  RocksView(rocksdb::DB& db, const std::string& path) : db_(db), path_(path) {
    options_.snapshot = db.GetSnapshot();
  }
  RocksView(const RocksView&) = delete;
  RocksView& operator=(const RocksView&) = delete;
  ~RocksView() override { db_.ReleaseSnapshot(options_.snapshot); }

  [[nodiscard]] std::optional<std::string> get(std::string_view key) const override {
    std::string value;
    const rocksdb::Status status = db_.Get(options_, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check_status(status, "read", path_);
    return value;
  }

  void scan(const Range& range, const Visitor& visit) const override {
    const rocksdb::Slice low = range.low;
    const rocksdb::Slice high = range.high;
    rocksdb::ReadOptions options = options_;
    options.iterate_lower_bound = &low;
    options.iterate_upper_bound = &high;
    const std::unique_ptr<rocksdb::Iterator> at(db_.NewIterator(options));
    range.descending ? at->SeekToLast() : at->Seek(low);
    while (at->Valid() && visit(at->key().ToStringView(), at->value().ToStringView())) {
      range.descending ? at->Prev() : at->Next();
    }
    check_status(at->status(), "read", path_);
  }

 private:
  rocksdb::DB& db_;
  const std::string& path_;
  rocksdb::ReadOptions options_;
};

class RocksTable : public Table {
 public:
  RocksTable(std::string path, Database::Mode mode) : database_(std::move(path), mode) {}

  void read(const std::function<void(const View&)>& reader) const override {
    reader(RocksView(database_.get_db(), database_.get_path()));
  }

  void check_writable() const override {
    if (!database_.is_writable())
      throw StoreError(describe_database(database_.get_path()) + " was opened only to be read");
  }

  void apply(Changes changes) override { database_.commit(changes); }

 private:
  Database database_;
};

/// Stands in for a database that is not there, and must not be made.
class MissingTable : public MemoryTable {
 public:
  explicit MissingTable(std::string path) : path_(std::move(path)) {}
  void check_writable() const override {
    throw StoreError(describe_database(path_) + " does not exist");
  }

 private:
  std::string path_;
};

}  // namespace

std::shared_ptr<Table> open_rocks_table(const std::string& path, Access access) {
  if (!has_database(path) && access != Access::create) return std::make_shared<MissingTable>(path);
  return std::make_shared<RocksTable>(
      path, access == Access::read ? Database::Mode::read : Database::Mode::write);
}

std::optional<std::string> recover_rocks_table(const std::string& path) {
  if (!has_database(path)) throw StoreError(describe_database(path) + " does not exist");
  return Database(path, Database::Mode::recover).get_backup_path();
}

}  // namespace splitkey::detail
