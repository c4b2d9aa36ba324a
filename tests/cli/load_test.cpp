#include <map>
#include <random>
#include <set>
#include <thread>

#include "cli/fold.hpp"
#include "support/program.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;
using namespace std::string_literals;

TEST_CASE_METHOD(Program, "a load equals a plain tally, for every type and split") {
  std::mt19937_64 random(8);
  std::string file = "post,score\n";
  std::map<std::string, std::multiset<int>> tally;
  for (int i = 0; i < 3'000; ++i) {
    const std::string key = i % 2 == 0 ? "hot" : "p" + std::to_string(random() % 200);
    file +=
        key + ',' + std::to_string(*tally[key].insert(static_cast<int>(random() % 99) - 60)) + '\n';
  }
  const std::string split = GENERATE("1", "10", "1000");
  for (const std::string type : {"counter", "max", "min", "set", "distinct"}) {
    ok({"load", "-", "--key", "post", "--value", "2", "--type", type, "--split", split, "--prefix",
        type},
       file);
    std::string expected;
    for (const auto& [key, scores] : tally) {
      const int value = type == "counter" ? std::accumulate(scores.begin(), scores.end(), 0)
                        : type == "max"   ? *scores.rbegin()
                        : type == "min"
                            ? *scores.begin()
                            : static_cast<int>(std::set(scores.begin(), scores.end()).size());
      expected += type + key + '\t' + std::to_string(value) + '\n';
    }
    CHECK(ok({"list", type}) == expected);
    CHECK_THAT(ok({"inspect", type + "hot"}), Contains(", " + split + " sub-key"));
    CHECK_THAT(ok({"inspect", type + "p7"}), Contains(", 1 sub-key"));
  }
}

TEST_CASE("a fold with too many partials keeps dealing the hot keys, and loses no row") {
  cli::Fold<Sum> fold(1'000);
  for (int i = 0; i < 1'500'000; ++i)
    fold.next(i % 10 == 0 ? "hot" : std::to_string(i % 5'003)).combine({1});
  std::size_t partials = 0;
  std::int64_t rows = 0;
  for (const auto& [key, entry] : fold.sorted()) {
    if (key == "hot") CHECK(entry->others == std::vector<Sum>(999, {150}));
    partials += entry->others.size();
    entry->collapse();
    rows += entry->first.amount;
  }
  CHECK(partials == 999);
  CHECK(rows == 1'500'000);
}

TEST_CASE_METHOD(Program, "a file as people save it loads as a clean one does", "[input]") {
  const std::string file = GENERATE(
      as<std::string>(), "post,n\na,1\nb,2\na,3\n", "post;n\r\na;1\r\nb;2\r\na;3",
      "post\tn\ra\t1\rb\t2\ra\t3\r", "n|post\n1|a\n2|b\n3|a\n",
      "\xef\xbb\xbf\"post\",\"n\"\n\"a\",\"1\"\nb,2\na,3\n",
      "\n\n POST , N \n\na,+1\n,\n  \nb, 2.0\na,0.3e1\n",
      "Likes, by post, in May\n\npost,n\na,1\nb,2\na,3\n", "Likes,,\npost,n,\na,1,\nb,2,\na,3,\n",
      "sep=;\npost;n;note\na;1;x,y,z\nb;2;\"p;\nq\"\na;3;5\" disk\n",
      "post\npost,n\na,1\nb,2\na,3\n",
      "{\"post\":\"a\",\"n\":1}\r\n\n{\"n\":\"2\",\"x\":[{}],\"Post\":\"\\u0062\"}\n{\"post\":"
      "\"a\",\"n\":3.0}");
  INFO(file);
  CHECK(ok({"load", "-", "--key", "post", "--value", "n"}, file) == "loaded 3 rows into 2 keys\n");
  CHECK(ok({"list"}) == "a\t4\nb\t2\n");
}

TEST_CASE_METHOD(Program, "a bad row is named, and nothing is written", "[input]") {
  const auto [file, complaint] = GENERATE(table<std::string, std::string>({
      {"post,n\na,1\nb,12.50\n",
       R"(f:3: column "n" holds "12.50", which is not a whole number; pass --scale 2)"},
      {"post,n\r\n\"a\r\nb\",1\r\n\r\nb,x\r\n",
       R"(f:5: column "n" holds "x", which is not a number)"},
      {"post,n\na,\"1,234\"\n", "f:2: column \"n\" holds \"1,234\", which is ambiguous"},
      {"post;n\na;1.000\n", "f:2: column \"n\" holds \"1.000\", which is ambiguous"},
      {"post,n\na,1e19\n", "f:2: column \"n\" holds \"1e19\", which overflows"},
      {"post,n\na,9223372036854775807\na,1\n", "f:3: column \"n\" holds \"1\", which overflows"},
      {"post,n\na,1\nb\n", "f:3: the row is short"},
      {"post,n\na,1,234\n", "f:2: the row is long"},
      {"post,n\n\"a,1\nb,2\n", "f:2: column 1 opens a quote"},
      {"post,n\n\"a\"b,1\n", "f:2: column 1 goes on after its closing quote"},
      {"post,n,n\na,1,2\n", "f:1: the column name \"n\" is repeated"},
      {"id,count\npost,n\na,1\n",
       R"(f:1: there is no column "post"; the columns are "id", "count")"},
      {"post,n\n" + std::string(1'025, 'k') + ",1\n",
       "f:2: column \"post\" gives a key over the limit"},
      {"\xff\xfep\0"s, "UTF-16"},
      {"PK\x03\x04", "spreadsheet"},
      {"{\"post\":\"a\",\"n\":1}\n{\"post\":\n", "f:2: the line is not one JSON object"},
      {"{\"post\":\"a\",\"n\":1} {\"post\":\"a\",\"n\":1}\n", "f:1: something follows"},
      {"{\"post\":[],\"n\":1}\n", "f:1: column \"post\" holds an array"},
      {"{\"id\":\"a\",\"n\":1}\n", "f:1: there is no column \"post\""},
  }));
  CHECK_THAT(fails(1, {"load", files.write("f", file), "--key", "post", "--value", "n"}),
             Contains(complaint));
  CHECK(ok({"list"}).empty());
}

TEST_CASE_METHOD(Program, "empty cells are skipped and counted, and --scale keeps decimals",
                 "[input]") {
  CHECK(ok({"load", "-", "--key", "k", "--value", "v", "--scale", "2"},
           "k,v\na,12.50\n,1\nb,\na,-.5\n") ==
        "loaded 2 rows into 1 key; skipped 1 row with an empty key; skipped 1 row with an empty "
        "value\n");
  CHECK(ok({"list"}) == "a\t1200\n");
}

TEST_CASE_METHOD(Program, "a separator that could be either of two must be given", "[input]") {
  CHECK_THAT(fails(1, {"load", "-", "--no-header", "--key", "1"}, "a;1,5\nb;2,5\n"),
             Contains("--delimiter"));
  ok({"load", "-", "--no-header", "--key", "1", "--delimiter", ";"}, "a;1,5\n b ;2,5\n");
  CHECK(ok({"list"}) == " b \t1\na\t1\n");
}

TEST_CASE_METHOD(Program, "a load that meets a key of another type writes nothing", "[embedded]") {
  ok({"insert", "m", "x"});
  CHECK_THAT(fails(1, {"load", "-", "--key", "k", "--split", "3"}, "k\na\nm\nz\n"),
             Contains("\"m\" holds a set"));
  CHECK(ok({"list"}) == "m\t1\n");
}

TEST_CASE_METHOD(Program, "a killed load leaves all of the file or none", "[embedded]") {
  std::string rows = "k\n";
  for (int i = 0; i < 30'000; ++i) rows += "hot\nk" + std::to_string(i) + '\n';
  const Words load = command({"load", files.write("rows", rows), "--key", "k", "--split", "8"});
  for (std::chrono::milliseconds delay{10};; delay += delay / 2) {
    Process loading(load);
    std::this_thread::sleep_for(delay);
    loading.kill();
    const std::string listed = ok({"list"});
    if (listed.empty()) continue;
    CHECK(std::ranges::count(listed, '\n') == 30'001);
    CHECK_THAT(listed, Catch::StartsWith("hot\t30000\nk0\t1\n"));
    return;
  }
}

TEST_CASE_METHOD(Program, "reading makes no database, and a locked one is named", "[embedded]") {
  fails(1, {"get", "k"});
  CHECK_FALSE(std::filesystem::exists(url().substr(8)));
  client().key<Counter>("k").add(1);
  CHECK_THAT(fails(1, {"add", "k", "1"}), Contains("locked by another process"));
}

}  // namespace
}  // namespace splitkey::test
