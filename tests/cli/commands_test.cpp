#include "support/program.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Program, "each verb writes its type, and get and list show it") {
  for (const Words& words : std::vector<Words>{{"add", "likes", "5"},
                                               {"split", "likes", "4"},
                                               {"add", "likes", "-2"},
                                               {"insert", "fans", "bob", "ann", "cy"},
                                               {"erase", "fans", "cy", "nobody"},
                                               {"max", "best", "-7"},
                                               {"min", "worst", "3"},
                                               {"min", "worst", "4"},
                                               {"visit", "seen", "a", "b", "a"},
                                               {"set", "title", "new"},
                                               {"set", "title", "old", "--time", "1"},
                                               {"score", "board", "ann", "3", "--capacity", "2"},
                                               {"score", "board", "bob", "9"},
                                               {"score", "board", "cy", "1"},
                                               {"stock", "left", "5"},
                                               {"take", "left", "2"},
                                               {"push", "jobs", "a", "b"},
                                               {"claim", "names", "ann"}}) {
    ok(words);
  }
  CHECK(ok({"get", "likes"}) == "3\n");
  CHECK(ok({"get", "fans"}) == "ann\nbob\n");
  CHECK(ok({"get", "board"}) == "bob\t9\nann\t3\n");
  CHECK(ok({"list"}) ==
        "best\t-"
        "7\nboard\t2\nfans\t2\njobs\t2\nleft\t3\nlikes\t3\nnames\t1\nseen\t2\ntitle\tnew\nworst\t3"
        "\n");
  CHECK(ok({"list", "l"}) == "left\t3\nlikes\t3\n");
  CHECK(ok({"pop", "jobs"}) == "a\n");
  CHECK(ok({"pop", "jobs"}) == "b\n");
  CHECK_THAT(fails(1, {"pop", "jobs"}), Contains("empty"));
  CHECK_THAT(fails(1, {"take", "left", "4"}), Contains("sold out"));
  CHECK_THAT(fails(1, {"claim", "names", "ann"}), Contains("taken"));
  ok({"release", "names", "ann"});
  ok({"claim", "names", "ann"});
  ok({"delete", "likes"});
  CHECK_THAT(fails(1, {"get", "likes"}), Contains("no key"));
}

TEST_CASE_METHOD(Program, "takes from separate processes leave plentiful stock split") {
  ok({"split", "sale", "8", "--type", "stock"});
  ok({"stock", "sale", "1000000"});
  for (int i = 0; i < 5; ++i) ok({"take", "sale"});
  CHECK_THAT(ok({"inspect", "sale"}), Contains("8 sub-keys"));
  CHECK(ok({"get", "sale"}) == "999995\n");
}

TEST_CASE_METHOD(Program, "visit and load keep a Distinct key's precision") {
  Distinct expected(GENERATE(12, 18));
  expected.insert("ann");
  connect(url()).key<Distinct>("seen").merge(expected);
  ok({"split", "seen", "4"});
  ok({"visit", "seen", "bob"});
  expected.insert("bob");
  std::string rows = "k,v\n";
  for (int i = 0; i < 50'000; ++i) {
    rows += "seen," + std::to_string(i) + '\n';
    expected.insert(std::to_string(i));
  }
  ok({"load", "-", "--key", "k", "--value", "v", "--type", "distinct", "--split", "4"}, rows);
  CHECK(connect(url()).key<Distinct>("seen").read() == expected);
  ok({"visit", "new", "bob"});
  CHECK(connect(url()).key<Distinct>("new").read().precision() == Distinct::kDefaultPrecision);
}

TEST_CASE_METHOD(Program, "a feed is posted to, erased from and paged") {
  for (const char* id : {"1", "2", "3", "4"}) ok({"post", "talk", id, "--time", "7", "--id", id});
  ok({"unpost", "talk", "7", "3"});
  CHECK(ok({"page", "talk", "2"}) == "7\t4\t4\n7\t2\t2\n");
  CHECK(ok({"page", "talk", "--time", "7", "--id", "2"}) == "7\t1\t1\n");
}

TEST_CASE_METHOD(Program, "the program refuses what the compiler does, in the same words") {
  ok({"push", "jobs", "a"});
  ok({"claim", "names", "a"});
  ok({"add", "likes", "1"});
  CHECK(ok({"add", "ids", "1", "--and-get"}) == "1\n");
  CHECK_THAT(fails(1, {"split", "jobs", "4"}), Contains(SPLITKEY_REFUSE_FIFO));
  CHECK_THAT(fails(1, {"split", "names", "4"}), Contains(SPLITKEY_REFUSE_UNIQUE));
  CHECK_THAT(fails(1, {"split", "ids", "4"}), Contains(SPLITKEY_REFUSE_WHOLE));
  CHECK_THAT(fails(1, {"add", "likes", "1", "--and-get"}), Contains(SPLITKEY_REFUSE_ORDERED));
  CHECK_THAT(fails(1, {"merge", "-"}, ok({"dump", "jobs"})), Contains(SPLITKEY_REFUSE_FIFO));
}

TEST_CASE_METHOD(Program, "a wrong type or an overflow fails and loses nothing") {
  ok({"add", "big", "9223372036854775807"});
  ok({"split", "big", "8"});
  CHECK_THAT(fails(1, {"add", "big", "1"}), Contains("overflow"));
  CHECK_THAT(fails(1, {"insert", "big", "a"}), Contains("holds a counter"));
  CHECK(ok({"get", "big"}) == "9223372036854775807\n");
}

TEST_CASE_METHOD(Program, "a wrong call has status 2") {
  for (const Words& words : std::vector<Words>{{},
                                               {"frobnicate"},
                                               {"add", "k"},
                                               {"add", "k", "1.5"},
                                               {"add", "k", "0x10"},
                                               {"add", "k", "9223372036854775808"},
                                               {"split", "k", "0"},
                                               {"split", "k", "1025"},
                                               {"get", "k", "extra"},
                                               {"load", "f"},
                                               {"load", "f", "--key", "k", "--type", "max"},
                                               {"load", "f", "--key", "k", "--type", "sum"}}) {
    CHECK_THAT(fails(2, words), Contains("--help"));
  }
  CHECK_THAT(ok({"--help"}), Contains("inspect"));
  CHECK_THAT(ok({"--version"}), Catch::StartsWith("splitkey 0."));
}

TEST_CASE_METHOD(Program, "keys and members are only text, to the parser and to the terminal") {
  ok({"insert", "[k]", "[a,b]", "{}", "%%", "++", "get", "", "--", "--help"});
  CHECK(ok({"get", "[k]"}) == "\n%%\n++\n--help\n[a,b]\nget\n{}\n");
  ok({"add", "x\t1\ny\033[2J\xc2\x9b\\\xc3\xa9", "1"});
  CHECK(ok({"list", "x"}) == "x\\t1\\ny\\x1b[2J\\xc2\\x9b\\\\\xc3\xa9\t1\n");
}

TEST_CASE_METHOD(Program, "dumps of one key merge to the newer, and of two keys add up") {
  ok({"add", "a", "5"});
  const std::string older = files.write("older", ok({"dump", "a"}));
  ok({"split", "a", "3"});
  ok({"add", "a", "-1"});
  ok({"add", "b", "10"});
  ok({"insert", "s", "x"});
  const std::string newer = files.write("newer", ok({"dump", "a"}));
  CHECK(ok({"merge", newer, older, newer}) == "4\n");
  CHECK(ok({"merge", newer, "-"}, ok({"dump", "b"})) == "14\n");
  CHECK_THAT(fails(1, {"merge", newer, files.write("set", ok({"dump", "s"}))}), Contains("/set: "));
  CHECK_THAT(fails(1, {"merge", files.write("cut", read_file(newer).substr(0, 40))}),
             Contains("/cut: "));
}

TEST_CASE_METHOD(Program, "inspect shows each sub-key") {
  ok({"load", "-", "--key", "1", "--no-header", "--split", "2"}, "a\"\na\"\na\"\n");
  CHECK_THAT(ok({"inspect", "a\""}),
             Contains("2 sub-keys") && Contains("  2  " + std::string(30, '#')));
  CHECK_THAT(ok({"inspect", "a\"", "--json"}),
             Catch::StartsWith(R"({"type": "counter", "sub_keys": [{"name": "#{)") &&
                 Contains(R"(a\"/1/1", "node": ")") &&
                 Catch::EndsWith("\"writes\": 1, \"value\": 1}]}\n"));
}

}  // namespace
}  // namespace splitkey::test
