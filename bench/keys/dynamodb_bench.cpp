// These run against the emulator, so their times say nothing of AWS.

#include <fmt/format.h>

#include "dynamo/crowd.hpp"
#include "stores/dynamo/service.hpp"
#include "support/comparison.hpp"
#include "support/dynamo.hpp"
#include "support/waiting.hpp"

namespace splitkey::bench {
namespace {

using detail::dynamo::Clock;
constexpr int kUnits = 40;
constexpr std::size_t kClientCount = 60;

void limit_throughput(const test::DynamoTable& table) {
  table.set(fmt::format(R"("units":{0},"refill":{0},"lost":2)", kUnits));
}

void stop_and_check(const test::DynamoTable& table, test::Crowd& writers) {
  table.set(R"("units":0,"lost":0)");
  writers.stop();
  if (writers.failed > 0 ||
      connect(table.url()).key<Counter>("views").read().value() != writers.applied)
    throw Error("an add was lost or repeated");
}

double measure_commit_rate(std::size_t sub_keys) {
  const test::DynamoTable table;
  init(table.url());
  connect(table.url()).key<Counter>("views").split(sub_keys);
  test::Crowd writers(table.url() + "&hot=off&timeout=120s", kClientCount);
  limit_throughput(table);
  writers.start();
  std::this_thread::sleep_for(std::chrono::seconds{3});
  const std::int64_t before = writers.applied;
  std::this_thread::sleep_for(std::chrono::seconds{10});
  const auto commits = static_cast<double>(writers.applied - before);
  stop_and_check(table, writers);
  return commits / 10;
}

Metric measure_split_gain() {
  const double unsplit = measure_commit_rate(1);
  const double split = measure_commit_rate(10);
  return {fmt::format("{:.0f} unsplit; {:.0f} at N = 10, or {:.1f}x one partition's limit", unsplit,
                      split, split / kUnits),
          "at least 8x", split >= 8 * kUnits};
}

Metric measure_time_to_split() {
  const test::DynamoTable table;
  init(table.url());
  const auto views = connect(table.url()).key<Counter>("views");
  test::Crowd writers(table.url(), 20);
  limit_throughput(table);
  const Clock::time_point start = Clock::now();
  writers.start();
  test::await("the key to split", [&] { return views.sub_keys() > 1; });
  const std::chrono::duration<double> duration = Clock::now() - start;
  const std::size_t sub_keys = views.sub_keys();
  stop_and_check(table, writers);
  return {fmt::format("{:.1f} s, into {} sub-keys", duration.count(), sub_keys)};
}

Comparison compare_calls(bool is_read) {
  const test::DynamoTable table;
  init(table.url());
  const auto views = connect(table.url() + "&hot=off").key<Counter>("views");
  detail::Url url(table.url());
  const auto service = std::make_shared<detail::dynamo::Service>(detail::dynamo::Settings(url, {}));
  const std::string item =
      fmt::format(R"("TableName":"{}","Key":{{"k":{{"B":"cA=="}}}},)", url.hosts);
  const detail::dynamo::Call add{"UpdateItem", item + R"("ReturnValues":"ALL_NEW",
      "UpdateExpression":"ADD n :n","ExpressionAttributeValues":{":n":{"N":"1"}})"};
  const detail::dynamo::Call get{"GetItem", item + R"("ConsistentRead":true)"};
  const auto run_baseline = [=](const detail::dynamo::Call& call) {
    const auto answer = service->insist(call, Clock::now() + std::chrono::seconds{30});
    if (answer.status != detail::Status::done) throw StoreError(answer.error);
    return answer.status;
  };
  views.add(1);
  run_baseline(add);
  check_result(views.read().value() == 1);
  return {{{"splitkey", make_body([=](std::size_t) {
              return is_read ? views.read().value() : (views.add(1), 0);
            }),
            1}},
          {{is_read ? "`GetItem`" : "`UpdateItem` with `ADD`",
            make_body([=](std::size_t) { return run_baseline(is_read ? get : add); }), 1}}};
}

}  // namespace

void register_dynamodb_benchmarks() {
  register_comparison("DynamoDB emulator: blocking `add`", 0.5,
                      [] { return compare_calls(false); });
  register_comparison("DynamoDB emulator: `read`", 0.5, [] { return compare_calls(true); });
  register_metric("DynamoDB emulator: commits per second", measure_split_gain);
  register_metric("DynamoDB emulator: time until a throttled key is split", measure_time_to_split);
}

}  // namespace splitkey::bench
