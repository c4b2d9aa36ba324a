#include <algorithm>
#include <filesystem>

#include "support/program.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;
namespace fs = std::filesystem;

/// A RocksDB to which ten processes have each added 1 to a key of their own.
class TenCommands : public Program {
 public:
  TenCommands() {
    for (int i = 0; i < 10; ++i) ok({"add", "k" + std::to_string(i), "1"});
  }

  /// The non-empty files with this extension, oldest first.
  [[nodiscard]] std::vector<fs::path> list_files(const std::string& extension) const {
    std::vector<fs::path> paths;
    for (const auto& file : fs::directory_iterator(database_path)) {
      if (file.path().extension() == extension && file.file_size() > 0) paths.push_back(file);
    }
    std::ranges::sort(paths);
    return paths;
  }

  static void damage_file(const fs::path& path, const std::string& damage) {
    std::string bytes = read_file(path);
    if (damage == "truncated") bytes.resize(bytes.size() / 2);
    if (damage == "emptied") bytes.clear();
    if (damage == "zeroed") bytes.assign(bytes.size(), '\0');
    if (damage == "zeroed tail") bytes.replace(bytes.size() - 20, 20, 20, '\0');
    if (damage == "length bit") bytes[5] ^= 4;
    if (damage == "data bit") bytes[bytes.size() - 10] ^= 1;
    std::ofstream(path, std::ios::binary) << bytes;
    if (damage == "deleted") fs::remove(path);
  }

  /// What `list` prints if the first `count` commands are stored.
  static std::string make_listing(std::size_t count) {
    std::string listing;
    for (std::size_t i = 0; i < count; ++i) listing += 'k' + std::to_string(i) + "\t1\n";
    return listing;
  }

  const fs::path database_path = url().substr(8);
};

TEST_CASE_METHOD(TenCommands, "a damaged log is an error until recover keeps the writes before it",
                 "[embedded]") {
  const std::string damage = GENERATE("truncated", "emptied", "zeroed", "zeroed tail", "deleted",
                                      "length bit", "data bit");
  const std::size_t index = GENERATE(0U, 4U, 9U);
  CAPTURE(damage, index);
  const std::vector<fs::path> logs = list_files(".log");
  REQUIRE(logs.size() == 10);
  damage_file(logs[index], damage);
  CHECK_THAT(fails(1, {"list"}), Contains("damaged") && Contains("splitkey recover"));
  CHECK_THAT(fails(1, {"add", "k0", "1"}), Contains("splitkey recover"));

  const std::string last_log = read_file(logs[index == 9 ? 8 : 9]);
  CHECK_THAT(ok({"recover"}), Contains("before-recovery-1"));
  CHECK(ok({"list"}) == make_listing(index));
  CHECK(read_file(database_path / "before-recovery-1" / logs[index == 9 ? 8 : 9].filename()) ==
        last_log);
  ok({"add", "later", "1"});
  CHECK_THAT(ok({"recover"}), Contains("not damaged"));
  CHECK(ok({"list"}) == make_listing(index) + "later\t1\n");
}

TEST_CASE_METHOD(TenCommands, "a torn write that was never acknowledged is dropped", "[embedded]") {
  // A power cut leaves the record of acknowledgements as it was before the write.
  const std::string acknowledged = read_file(database_path / "ACKNOWLEDGED");
  ok({"add", "torn", "1"});
  std::ofstream(database_path / "ACKNOWLEDGED") << acknowledged;
  damage_file(list_files(".log").back(), GENERATE("zeroed tail", "truncated", "zeroed"));
  CHECK(ok({"list"}) == make_listing(10));
  for (int i = 0; i < 2; ++i) ok({"add", "later", "1"});
  CHECK(ok({"list"}) == make_listing(10) + "later\t2\n");
}

TEST_CASE_METHOD(TenCommands, "without its record of acknowledgements, the logs are still checked",
                 "[embedded]") {
  fs::remove(database_path / "ACKNOWLEDGED");
  CHECK(ok({"list"}) == make_listing(10));
  const auto [index, damage] = GENERATE(
      table<std::size_t, std::string>({{0, "deleted"}, {4, "zeroed"}, {9, "zeroed tail"}}));
  damage_file(list_files(".log").at(index), damage);
  CHECK_THAT(fails(1, {"list"}), Contains("splitkey recover"));
  ok({"recover"});
  CHECK(ok({"list"}) == make_listing(index));
}

TEST_CASE_METHOD(TenCommands, "damage to the other files of a database is never a smaller total",
                 "[embedded]") {
  std::string rows = "k\n";
  for (int i = 0; i < 1'000; ++i) rows += "row" + std::to_string(i) + '\n';
  ok({"load", "-", "--key", "k"}, rows);  // large enough to be flushed to a table file
  const std::string damage = GENERATE("truncated", "zeroed", "zeroed tail", "deleted");
  const std::string file = GENERATE("table", "manifest", "CURRENT");
  CAPTURE(file, damage);
  if (file == "CURRENT" && damage == "zeroed tail") return;  // it has only 16 bytes
  const std::string current = read_file(database_path / "CURRENT");
  damage_file(file == "table"     ? list_files(".sst").back()
              : file == "CURRENT" ? database_path / file
                                  : database_path / current.substr(0, current.size() - 1),
              damage);
  const std::vector<fs::path> tables = list_files(".sst");
  fails(1, {"list"});
  fails(1, {"add", "k0", "1"});
  CHECK(list_files(".sst") == tables);
}

}  // namespace
}  // namespace splitkey::test
