#include <map>
#include <random>

#include "support/program.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;

Program::Words make_load(const char* quotes = "auto") {
  return {"load", "-", "--key", "post", "--value", "n", "--quotes", quotes};
}

TEST_CASE_METHOD(Program, "a stray quote in TSV swallows no row", "[input]") {
  const std::string file = GENERATE(
      as<std::string>(), "post\tn\ttext\na\t1\t\"Hello\nb\t2\tx\nc\t3\ty\nd\t4\tbye\"\n",
      "text\tpost\tn\n\"Hello\ta\t1\nx\tb\t2\n\ny\tc\t3\nbye\"\td\t4",
      "x\tpost\tn\ty\n\"Hello\ta\t1\t\n\tb\t2\t\n\tc\t3\t\n\td\t4\tbye\"\r\n",
      "post\tn\tx\ty\na\t1\t\"one\ttwo\"\nb\t2\t\"Hi,\" he said\t\nc\t3\t\"\t\nd\t4\t\"\"\"\t\n");
  INFO(file);
  CHECK(ok(make_load(), file) == "loaded 4 rows into 4 keys\n");
  CHECK(ok({"list"}) == "a\t1\nb\t2\nc\t3\nd\t4\n");
}

TEST_CASE_METHOD(Program, "in TSV, quotes are characters of a key unless they quote fields",
                 "[input]") {
  const auto [rows, listing] = GENERATE(table<std::string, std::string>({
      {"\"Hi\" she said\t1\n\"Hi\"\t2\nHi\t3\n", "\"Hi\"\t2\n\"Hi\" she said\t1\nHi\t3\n"},
      {"\"a\t1\nb\t2\nc\"\t3\n", "\"a\t1\nb\t2\nc\"\t3\n"},
      {"\"a\"\t1\n\"b \"\"c\"\"\"\t2\n\"d\ne\"\t\"3\"\n", "a\t1\nb \"c\"\t2\nd\\ne\t3\n"},
  }));
  ok(make_load(), "post\tn\n" + rows);
  CHECK(ok({"list"}) == listing);
}

TEST_CASE_METHOD(Program, "quotes that turn out to be characters late in a file are named",
                 "[input]") {
  std::string file = "post\tn\n\"a\"\t1\n";
  while (file.size() < 2 << 20) file += "b\t0\n";
  file += "\"c\" d\t1\n";
  CHECK_THAT(fails(1, make_load(), file),
             Contains(":2: column 1 is in quotes") && Contains("--quotes"));
  ok(make_load("none"), file);
  CHECK(ok({"list"}) == "\"a\"\t1\n\"c\" d\t1\nb\t0\n");
}

TEST_CASE_METHOD(Program, "a late stray quote in an unused TSV column stops nothing", "[input]") {
  std::string file = "post\tn\ttext\n\"a\"\t1\t\n";
  while (file.size() < 2 << 20) file += "b\t0\t\n";
  ok(make_load(), file + "c\t1\t\"c\" d\n");
  CHECK(ok({"list"}) == "a\t1\nb\t0\nc\t1\n");
}

TEST_CASE_METHOD(Program, "in CSV, a quote that encloses rows is named", "[input]") {
  const std::string file = "post,n,text\na,1,\"Hello\nb,2,x\nc,3,y\nd,4,bye\"\n";
  CHECK_THAT(fails(1, make_load(), file),
             Contains(":2: the quote in column 3") && Contains("--quotes"));
  CHECK_THAT(fails(1, make_load(), "post,n,\"text\na,1,x\nb,2,5\"\nc,3,y\n"),
             Contains(":1: the quote in column 3"));
  CHECK(ok({"list"}).empty());
  CHECK(ok(make_load("none"), file) == "loaded 4 rows into 4 keys\n");
  CHECK(ok(make_load("csv"), file) == "loaded 1 row into 1 key\n");
}

TEST_CASE_METHOD(Program, "what stands in an unused column does not stop a load", "[input]") {
  const std::string text = GENERATE(
      as<std::string>(), "\"never closed", "\"closed\" and more", "\"a \"b\", c\"", "\"a, \"b\"\"",
      "\"", "\"two\nlines, of, prose\"", "\"x\ny,not a number,z\"", "\xff\xfe\x01");
  const bool is_first_column = GENERATE(false, true);
  std::string padding;  // so that the quote's search for its end crosses a buffer
  if (GENERATE(false, true)) padding.assign(3 << 20, '\n');
  const std::string file = is_first_column
                               ? "text,post,n\n" + text + ",a,1\n" + padding + "\"x,y\",\"b\",2\n"
                               : "post,n,text\na,1," + text + '\n' + padding + "\"b\",2,\"x,y\"\n";
  CAPTURE(text, is_first_column, padding.size());
  ok(make_load(), file);
  CHECK(ok({"list"}) == "a\t1\nb\t2\n");
}

TEST_CASE_METHOD(Program, "what stands in an unused JSON field does not stop a load", "[input]") {
  const std::string value = GENERATE(as<std::string>(), "NaN", "-Infinity", "1e999999", "nul",
                                     R"("\ud800")", R"("C:\dir")", "\"caf\xe9\"", "\"a\tb\"");
  INFO(value);
  ok(make_load(), R"({"x":)" + value + ",\"post\":\"\xc3\xa9\",\"n\":1,\"\\ud800\":0}\n");
  CHECK(ok({"list"}) == "\xc3\xa9\t1\n");
  if (value != "1e999999") fails(1, make_load(), R"({"n":1,"post":)" + value + "}\n");
}

TEST_CASE_METHOD(Program, "fields written by the rules of CSV are read back exactly", "[input]") {
  std::mt19937_64 random(12);
  const char delimiter = GENERATE(',', '\t');
  const std::string alphabet = std::string("abcdefgh \"\n\r") + delimiter;
  std::map<std::string, std::int64_t> totals;
  std::string file = std::string("post") + delimiter + "n\n";
  while (file.size() < 3 << 20) {
    std::string key = "k";
    for (int i = 0; i < 3; ++i) key += alphabet[random() % alphabet.size()];
    ++totals[key];
    file += '"';
    for (const char c : key) file.append(c == '"' ? 2 : 1, c);
    file += std::string("\"") + delimiter + (random() % 2 == 0 ? "1\n" : "\"1\"\r\n");
  }
  ok(make_load("csv"), file);
  const Client client = connect(url());
  CHECK(client.list().size() == totals.size());
  for (const auto& [key, total] : totals) REQUIRE(client.key<Counter>(key).read().value() == total);
}

}  // namespace
}  // namespace splitkey::test
