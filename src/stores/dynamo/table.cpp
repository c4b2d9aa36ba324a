// What the store does to its table as a whole.

#include <fmt/format.h>

#include <thread>

#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"
#include "stores/dynamo/dynamo_store.hpp"
#include "stores/dynamo/item_row.hpp"

namespace splitkey::detail::dynamo {
namespace {

simdjson::dom::element answer_of(const Call& call, simdjson::dom::parser& parser) {
  if (call.status != Status::done) throw StoreError(call.error);
  return parser.parse(call.answer);
}

[[noreturn]] void misunderstood(const simdjson::simdjson_error& error) {
  throw StoreError(std::string("the endpoint did not answer as DynamoDB does: ") + error.what());
}

}  // namespace

void DynamoStore::make_table() try {
  const std::string& table = service_.settings().table;
  const std::string name = fmt::format(R"("TableName":"{}")", table);
  const auto insist = [&](const Call& call) {
    return service_.insist(call, Clock::now() + timeout_);
  };
  const Call create_table{"CreateTable", name + R"(,"BillingMode":"PAY_PER_REQUEST",
      "KeySchema":[{"AttributeName":"k","KeyType":"HASH"}],
      "AttributeDefinitions":[{"AttributeName":"k","AttributeType":"B"}])"};
  Call made = create_table;
  service_.exchange({&made, 1}, Clock::now() + timeout_);
  if (is_transient_while_connecting(made.status)) made = insist(create_table);
  if (made.status != Status::done && made.exception != "ResourceInUseException")
    throw StoreError(made.error);

  simdjson::dom::parser parser;
  for (const auto deadline = Clock::now() + std::chrono::minutes{5}; Clock::now() < deadline;
       std::this_thread::sleep_for(std::chrono::milliseconds{200})) {
    const Call described = insist({"DescribeTable", name});
    if (described.exception == "ResourceNotFoundException") continue;  // it lags behind a creation
    const std::string_view state = answer_of(described, parser)["Table"]["TableStatus"];
    if (state == "ACTIVE" || state == "UPDATING") return;
  }
  throw StoreError("the table " + quote(table) + " is not active after five minutes");
} catch (const simdjson::simdjson_error& error) {
  misunderstood(error);
}

std::vector<std::string> DynamoStore::scan(std::string_view prefix) try {
  // A filter would save no capacity, since a scan is charged for all that it reads.
  const std::string first_page =
      fmt::format(R"("TableName":"{}","ConsistentRead":true,"ProjectionExpression":"k,n")",
                  service_.settings().table);
  std::vector<std::string> names;
  simdjson::dom::parser parser;
  for (std::string next = first_page;;) {
    const auto page = answer_of(service_.insist({"Scan", next}, Clock::now() + timeout_), parser);
    for (const simdjson::dom::element json : page["Items"]) {
      const Item item = item_from(json);
      if (name_in(item).starts_with(prefix)) names.push_back(name_in(item));
    }
    simdjson::dom::object last;
    if (page["LastEvaluatedKey"].get(last) != simdjson::SUCCESS || last.size() == 0) return names;
    next = first_page + R"(,"ExclusiveStartKey":)" + to_json(item_from(last));
  }
} catch (const simdjson::simdjson_error& error) {
  misunderstood(error);
}

}  // namespace splitkey::detail::dynamo
