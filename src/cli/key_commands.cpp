#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "cli/hot.hpp"
#include "cli/known_types.hpp"
#include "cli/list.hpp"
#include "cli/merge_files.hpp"
#include "cli/program.hpp"
#include "cli/reads.hpp"
#include "splitkey/algebra/quote.hpp"

namespace splitkey::cli {
namespace {

using Text = std::string;
using Splitter = void (*)(const Client&, const Text&, std::size_t);

template <class T>
void split_as(const Client& client, const Text& key, std::size_t sub_keys) {
  client.key<T>(key).split(sub_keys);
}

void add_split_command(Program& program) {
  static const std::map<Text, Splitter> kSplitters{
      {"counter", split_as<Counter>},       {"max", split_as<Max<std::int64_t>>},
      {"min", split_as<Min<std::int64_t>>}, {"set", split_as<Set<Text>>},
      {"distinct", split_as<Distinct>},     {"register", split_as<Register<Text>>},
      {"topk", split_as<TopK<Text>>},       {"feed", split_as<Feed<Text>>},
      {"stock", split_as<BoundedCounter>}};
  std::vector<Text> types;
  types.reserve(kSplitters.size() + 2);
  for (const auto& [type, splitter] : kSplitters) types.push_back(type);
  types.insert(types.end(), {"fifo", "unique"});

  const auto type = std::make_shared<Text>();
  program.command("Keys", "split", "Give a key N sub-keys, making it if it does not exist")
      .key()
      .number("N", &Arguments::number, "from 1 to 1024", 1, kMostSubKeys)
      .choice("[--type]", *type, types)
      .runs([&program, type](const Arguments& given) {
        if (*type == "fifo") throw Refused(SPLITKEY_REFUSE_FIFO);
        if (*type == "unique") throw Refused(SPLITKEY_REFUSE_UNIQUE);
        const Client client = program.store();
        const auto sub_keys = static_cast<std::size_t>(given.number.value());
        if (!type->empty()) return kSplitters.at(*type)(client, given.key, sub_keys);
        if (client.split(given.key, sub_keys)) return;
        split_as<Counter>(client, given.key, sub_keys);
        fmt::print(stderr, "splitkey: made {} as a counter; --type makes other types\n",
                   detail::quote(given.key));
      });
}

void add_read_commands(Program& program) {
  program
      .command("Reads", "get",
               "Print a key's merged value; the status is 1 if there is no such key")
      .key()
      .runs([&](const Arguments& given) { get(program.store_to_read(), given.key); });
  program.command("Reads", "list", "Print each key and its value, in byte order")
      .text("[PREFIX]", "only the keys that begin with this")
      .runs([&](const Arguments& given) { list(program.store_to_read(), given.text); });
  program.command("Reads", "inspect", "Show a key's type and sub-keys")
      .key()
      .flag("--json", "as JSON")
      .runs(
          [&](const Arguments& given) { inspect(program.store_to_read(), given.key, given.flag); });
  program.command("Reads", "page", "Print a feed's newest entries")
      .key()
      .number("[COUNT]", &Arguments::number, "how many; 20 by default", 1, 1'000'000'000)
      .number("[--time]", &Arguments::time, "only entries before this time and --id")
      .number("[--id]", &Arguments::id, "0 by default", 0)
      .runs([&](const Arguments& given) {
        if (given.id && !given.time) throw WrongCall("--id needs --time");
        std::optional<FeedPosition> before;
        if (given.time) before = {*given.time, static_cast<std::uint64_t>(given.id.value_or(0))};
        page(program.store_to_read(), given.key,
             static_cast<std::size_t>(given.number.value_or(20)), before);
      });
  program.command("Reads", "hot", "Show the hottest keys, live, and the other split ones")
      .flag("--json", "once, as JSON")
      .runs([&](const Arguments& given) { hot(program.store_to_read(), given.flag); });
  program.command("Files", "dump", "Write a key's Cap'n Proto message to standard output")
      .key()
      .runs([&](const Arguments& given) { dump(program.store_to_read(), given.key); });
  program.command("Files", "merge", "Print the merged value of dumped messages")
      .texts("FILE", "one or more; - is standard input")
      .runs([](const Arguments& given) { merge_files(given.texts); });
}

}  // namespace

void add_key_commands(Program& program) {
  add_read_commands(program);
  add_split_command(program);
  program.command("Keys", "init", "Make the store's table or folder, unless it exists")
      .runs([&](const Arguments&) { program.init_store(); });
  program
      .command("Keys", "recover", "Reopen a damaged RocksDB, without the writes after the damage")
      .runs([&](const Arguments&) {
        const std::optional<Text> backup_path = program.recover_store();
        if (!backup_path) return fmt::print("the logs are not damaged; nothing was changed\n");
        fmt::print("discarded the writes from the damage on; the previous files are in {}\n",
                   detail::printable(*backup_path));
      });
  program.command("Keys", "delete", "Delete a key of any type, if it exists")
      .key()
      .runs([&](const Arguments& given) { program.existing_store().remove(given.key); });
  program
      .command("Keys", "repair", "Finish interrupted moves, spread sub-keys, and sweep leftovers")
      .runs([&](const Arguments&) {
        const RepairReport report = program.existing_store().repair();
        fmt::print("moves finished: {}\nkeys spread: {}\nkeys shrunk: {}\nsub-keys swept: {}\n",
                   report.moves_finished, report.keys_spread, report.keys_shrunk,
                   report.sub_keys_swept);
      });
}

}  // namespace splitkey::cli
