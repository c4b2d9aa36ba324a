#include <atomic>
#include <catch2/catch.hpp>

#include "splitkey/splitkey.hpp"
#include "stores/open_store.hpp"
#include "support/dynamo.hpp"
#include "support/process.hpp"
#include "support/waiting.hpp"

namespace splitkey::test {
namespace {

using Catch::Contains;
using Text = std::string;

class MadeTable : public DynamoTable {
 public:
  MadeTable() { init(url()); }
};

TEST_CASE_METHOD(DynamoTable, "the program makes the table, and says so when there is none") {
  const auto program = [&](std::vector<Text> words) {
    words.insert(words.begin(), {SPLITKEY_PROGRAM, "--store", url()});
    return run(words, "post\na\nb\na\n");
  };
  CHECK_THAT(program({"get", "a"}).err, Contains("`splitkey init`"));
  CHECK(program({"init"}).status == 0);
  CHECK(program({"load", "-", "--key", "post", "--split", "3"}).status == 0);
  CHECK(program({"init"}).status == 0);
  CHECK(program({"list"}).out == "a\t2\nb\t1\n");
  CHECK_THAT(program({"insert", "fans", "ann"}).err, Contains("400 KB"));
}

TEST_CASE_METHOD(DynamoTable, "a URL that cannot work is refused, with the cause") {
  const auto [url, complaint] = GENERATE(table<Text, Text>({
      {"dynamodb://ab?region=r", "table's name"},
      {"dynamodb://a\"bc?region=r", "table's name"},
      {"dynamodb://abc?region=", "needs a region"},
      {"dynamodb://abc?region=r&endpoint=file:///etc", "endpoint"},
      {"dynamodb://id:hunter2@abc?region=r", "cannot hold credentials"},
      {"dynamodb://abc?region=r&namespace=n", "unknown option"},
  }));
  CHECK_THROWS_WITH(connect(url), Contains(complaint) && !Contains("hunter2"));
  const Text nobody = "http://127.0.0.1:" + std::to_string(free_port());
  // With retries, these would outlast the test's time limit.
  const Text refused = "dynamodb://abc?region=r&timeout=9999s&endpoint=" + nobody;
  CHECK_THROWS_WITH(connect(refused), Contains("cannot reach"));
  CHECK_THROWS_WITH(init(refused), Contains("cannot reach"));
}

TEST_CASE_METHOD(MadeTable, "credentials rotate, and never reach an error") {
  AwsCredentials now{"temporary1", "secret-temporary1", "token-temporary1"};
  const auto likes = connect(url(), {.credentials = [&] { return now; }}).key<Counter>("likes");
  likes.add(1);
  now = {"temporary2", "secret-temporary2", "token-temporary1"};
  CHECK_THROWS_WITH(likes.add(1), Contains("expired"));
  now = {"temporary2", "secret-wrong", "token-temporary2"};
  CHECK_THROWS_WITH(likes.add(1),
                    Contains("signature") && !Contains("token-") && !Contains("secret-"));
  now = {"temporary2", "secret-temporary2", "token\r\nX-Amz-Target: other"};
  CHECK_THROWS_WITH(likes.add(1), Contains("control character") && !Contains("other"));
  now.session_token = "token-temporary2";
  likes.add(1);
  CHECK(likes.read().value() == 2);
  CHECK(run({"env", "AWS_ACCESS_KEY_ID=temporary3", "AWS_SECRET_ACCESS_KEY=secret-temporary3",
             "AWS_SESSION_TOKEN=token-temporary3", SPLITKEY_PROGRAM, "--store", url(), "get",
             "likes"})
            .out == "2\n");
  CHECK_THAT(
      run({"env", "-u", "AWS_ACCESS_KEY_ID", SPLITKEY_PROGRAM, "--store", url(), "list"}).err,
      Contains("needs credentials"));
}

TEST_CASE_METHOD(MadeTable, "each operation costs what the manual says") {
  const Client client = connect(url());
  const auto cost_of = [&](const auto& operation) {
    const std::pair before(tally("write_units"), tally("items_read"));
    operation();
    return std::pair<int, int>(tally("write_units") - before.first,
                               tally("items_read") - before.second);
  };
  const auto likes = client.key<Counter>("likes");
  const auto best = client.key<Max<int>>("best");
  const auto stock = client.key<BoundedCounter>("stock");
  CHECK(cost_of([&] { likes.add(1); }) == std::pair(1, 0));
  CHECK(cost_of([&] { best.update(5); }) == std::pair(1, 0));
  CHECK(cost_of([&] { best.update(4); }) == std::pair(2, 1));
  stock.add(1);
  CHECK(cost_of([&] { CHECK(stock.try_take()); }) == std::pair(1, 0));
  CHECK(cost_of([&] { CHECK_FALSE(stock.try_take()); }) == std::pair(2, 1));
  CHECK(cost_of([&] { client.key<Distinct>("seen").insert(1); }) == std::pair(1, 1));
  CHECK(cost_of([&] { likes.split(10); }).first == 2 * 10 + 5);
  likes.add(1);
  CHECK(cost_of([&] { likes.add(1); }) == std::pair(1, 0));
  CHECK(cost_of([&] { static_cast<void>(likes.read()); }) == std::pair(0, 10));

  stock.add(8'000);
  stock.split(8);
  CHECK(cost_of([&] { CHECK(stock.try_take(1'500)); }).first <= 4 * 8 + 15);

  for (int i = 0; i < 20; ++i) connect(url()).key<Counter>("crowded").add(1'000'000);
  CHECK(cost_of([&] { client.key<Counter>("crowded").add(1); }) == std::pair(1, 0));
}

TEST_CASE_METHOD(MadeTable, "unprocessed keys and short pages never give a short answer") {
  const Client client = connect(url());
  const auto likes = client.key<Counter>("likes", Router::round_robin());
  likes.split(250);
  for (int i = 0; i < 250; ++i) likes.add(1);
  for (int i = 0; i < 30; ++i) client.key<Counter>("k" + std::to_string(i)).add_async(1);
  client.flush();
  set(R"("unprocessed":20,"page":7)");
  CHECK(likes.read().value() == 250);
  CHECK(client.list("k").size() == 30);
  CHECK(tally("unprocessed") > 0);
  const Available<Counter> some = likes.read_available();
  CHECK(some.state.value() + std::ssize(some.missing) == 250);
}

TEST_CASE_METHOD(MadeTable, "a name of any bytes and length is only a value") {
  const Client client = connect(url());
  for (const Text& name : {Text(kLongestKey, '{'), Text(kLongestKey - 1, '{') + '}',
                           Text("\" OR #0 = :0 \\\xff\0", 16)}) {
    client.key<Counter>(name).add(1);
    client.key<Counter>(name).split(2);
    client.key<Counter>(name).add(1);
    CHECK(client.key<Counter>(name).read().value() == 2);
    CHECK(client.list(name).size() == 1);
  }
  CHECK(client.hot_keys().size() == 3);
}

TEST_CASE_METHOD(MadeTable, "split keys are listed although their names outgrow one item") {
  const auto make_name = [](int index) { return std::to_string(index).append(1'000, 'k'); };
  detail::step::Write write{.writer = 1, .sequence = 1};
  for (int i = 100; i < 404; ++i) write.ops.push_back({detail::CellOp::Kind::put, make_name(i)});
  const detail::Request request{"!split", write};
  detail::StoreSettings settings;
  REQUIRE(detail::open_store(url(), settings)
              ->run({&request, 1}, std::chrono::seconds{20})[0]
              .answered());

  const Client client = connect(url());
  for (int i = 500; i < 504; ++i) client.key<Counter>(make_name(i)).split(2);
  CHECK(client.hot_keys().size() == 4);
  client.remove(make_name(503));
  CHECK(client.hot_keys().size() == 3);
}

TEST_CASE_METHOD(MadeTable, "large states are limited, and never shrunk into too large an item") {
  const auto note = connect(url()).key<Register<Text>>("note", Router::round_robin());
  CHECK_THROWS_WITH(note.set(Text(33 << 10, 'x')), Contains("32 KiB"));
  note.split(24);
  for (int time = 0; time < 24; ++time) note.set(time, Text(32'000, static_cast<char>('a' + time)));
  note.split(1);
  CHECK(note.sub_keys() == 4);
  CHECK(note.read().value() == Text(32'000, 'x'));
  note.set("small");
  CHECK(note.read().value() == "small");
}

TEST_CASE_METHOD(MadeTable, "a table of a newer format is refused") {
  detail::StoreSettings settings;
  const detail::Request request{"!format", detail::step::Direct{"", "2"}};
  detail::open_store(url(), settings)->run({&request, 1}, std::chrono::seconds{20});
  CHECK_THROWS_WITH(connect(url()), Contains("newer splitkey"));

  const Text exception =
      GENERATE("ProvisionedThroughputExceededException", "RequestLimitExceeded", "AccessDenied");
  set(R"("read_failure":")" + exception + '"');
  CHECK_THROWS_WITH(connect(url() + "&timeout=300ms"), Contains("format") && Contains(exception));
}

TEST_CASE_METHOD(MadeTable, "100 new clients succeed although 30% of requests get an HTML 503") {
  set(R"("unavailable":30)");
  for (int i = 0; i < 100; ++i) connect(url()).key<Counter>("likes").add(1);
  CHECK(connect(url()).key<Counter>("likes").read().value() == 100);
  CHECK(tally("unavailable") > 50);
}

}  // namespace
}  // namespace splitkey::test
