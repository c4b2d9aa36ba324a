#include "stores/redis/row_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "row_script.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"
#include "stores/words.hpp"

namespace splitkey::detail::redis {
namespace {

constexpr std::string_view kCell = "c";
constexpr std::size_t kLongestRun = 1'000;  // Lua unpacks about 8,000 values at most

class Encoder {
 public:
  Encoder(const Request& request, std::string_view space, bool waits)
      : request_(request), space_(space), waits_(waits) {}

  Command operator()(const step::ReadFields& read) const {
    Command command =
        waits_ ? script("fields", false) : Command{"HMGET", key_of(space_, request_.row), "h", "d"};
    for (const std::string& field : read.fields) command.add(kCell, field);
    return command;
  }

  Command operator()(const step::ReadAll& /*read*/) const {
    return {"HGETALL", key_of(space_, request_.row)};
  }

  Command operator()(const step::ReadPage& read) const {
    Command command = script("page", false);
    command.add(read.cursor).add_numbers(read.limit, kMaxPageBytes);
    return command;
  }

  Command operator()(const step::ReadNewest& read) const {
    Command command = script("newest", true);
    command.add(read.before.empty() ? "+" : "(c", read.before)
        .add_numbers(read.limit, kMaxPageBytes);
    return command;
  }

  Command operator()(const step::Write& write) const {
    Command command = script("write", request_.ordered);
    command.add_numbers(write.generation)
        .add(fmt::format("{:x}", write.writer))
        .add_numbers(write.sequence, write.writes)
        .add(write.version ? std::to_string(*write.version) : "")
        .add(write.claim)
        .add(write.directory)
        .add_numbers(write.forget_before, write.most_marks, write.ops.size());
    for (std::span<const CellOp> rest = write.ops; !rest.empty();)
      rest = rest.subspan(add_run(command, rest));
    return command;
  }

  Command operator()(const step::Direct& direct) const {
    return script("direct", false).add(direct.expected).add(direct.directory);
  }

  Command operator()(const step::Seal& seal) const {
    return script("seal", false).add_numbers(seal.generation);
  }

  Command operator()(const step::Fill& fill) const {
    Command command = script("fill", request_.ordered);
    command.add_numbers(fill.generation);
    for (std::size_t i = 0; i < fill.cells.size(); ++i) {
      if (i % kLongestRun == 0)
        command.add("put").add_numbers(2 * std::min(kLongestRun, fill.cells.size() - i));
      command.add(kCell, fill.cells[i].field).add(fill.cells[i].value);
    }
    return command;
  }

  Command operator()(const step::Open& open) const {
    return script("open", false).add_numbers(open.generation, open.cells, open.version);
  }

  Command operator()(const step::Drop& drop) const {
    return script("drop", request_.ordered)
        .add_numbers(drop.generation)
        .add(drop.cursor.empty() ? "0" : drop.cursor)
        .add_numbers(drop.limit, kMaxPageBytes);
  }

 private:
  // A script on two keys must wait while their slot migrates, so only those that need it name two.
  [[nodiscard]] Command script(std::string_view step, bool with_order) const {
    Command command{"EVALSHA", kRowScriptSha, with_order ? "2" : "1", key_of(space_, request_.row)};
    if (with_order) command.add(std::string(space_) + '+', request_.row);
    command.add(step).add(waits_ ? "1" : "0");
    return command;
  }

  // Adds the operations of the first one's kind that lead `ops`, and returns how many.
  static std::size_t add_run(Command& command, std::span<const CellOp> ops) {
    using Kind = CellOp::Kind;
    constexpr std::array<std::string_view, 5> kNames{"put", "erase", "greater", "lesser", "add"};
    const Kind kind = ops.front().kind;
    std::size_t count = 1;
    while (count < std::min(ops.size(), kLongestRun) && ops[count].kind == kind) ++count;
    command.add(kNames.at(static_cast<std::size_t>(kind)));
    command.add_numbers(count * (kind == Kind::erase ? 1 : kind == Kind::add ? 3 : 2));
    for (const CellOp& op : ops.first(count)) {
      command.add(kCell, op.field);
      if (kind == Kind::add) {
        command.add_numbers(op.amount).add(op.limit == CellOp::kNoLimit ? ""
                                                                        : std::to_string(op.limit));
      } else if (kind != Kind::erase) {
        command.add(op.value);
      }
    }
    return count;
  }

  const Request& request_;
  std::string_view space_;
  bool waits_;
};

void expect(bool as_expected) {
  if (!as_expected) throw StoreError("is not a row of splitkey; use another namespace");
}

void read_header(std::string_view text, Header& header) {
  if (text.empty()) return;
  const auto next = [&] {
    const std::optional<std::uint64_t> number = to_number(cut(text, ' '));
    expect(number.has_value());
    return *number;
  };
  header.generation = next();
  header.state = static_cast<RowState>(next());
  header.version = next();
  header.writes = next();
  header.cells = next();
  header.forgotten = next();
}

void read_hash(std::span<redisReply* const> pairs, Reply& reply) {
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    const std::string_view name = text_of(*pairs[i]);
    const std::string_view value = text_of(*pairs[i + 1]);
    if (name.starts_with(kCell))
      reply.cells.push_back({std::string(name.substr(1)), std::string(value)});
    if (name == "h") read_header(value, reply.header);
    if (name == "d") reply.header.directory = value;
  }
}

void read_fields(const step::ReadFields& read, std::span<redisReply* const> items, Reply& reply) {
  expect(items.size() == read.fields.size() + 2);
  read_header(text_of(*items[0]), reply.header);
  reply.header.directory = text_of(*items[1]);
  for (std::size_t i = 0; i < read.fields.size(); ++i) {
    const redisReply& value = *items[i + 2];
    if (value.type != REDIS_REPLY_NIL)
      reply.cells.push_back({read.fields[i], std::string(text_of(value))});
  }
}

void read_script_answer(const Request& request, std::span<redisReply* const> items, Reply& reply) {
  expect(items.size() >= 3);
  reply.status = static_cast<Status>(items[0]->integer);
  read_header(text_of(*items[1]), reply.header);
  reply.header.directory = text_of(*items[2]);
  std::string_view extra = items.size() > 3 ? text_of(*items[3]) : "";
  if (items.size() > 4) {
    for (const redisReply* list : items_of(*items[4])) read_hash(items_of(*list), reply);
  }
  if (!std::holds_alternative<step::Write>(request.step)) {
    reply.cursor = extra;
    return;
  }
  while (!extra.empty()) {
    const std::string_view text = cut(extra, ',');
    std::int64_t sum = 0;
    const bool applied =
        std::from_chars(text.data(), text.data() + text.size(), sum).ec == std::errc();
    reply.sums.push_back(applied ? std::optional(sum) : std::nullopt);
  }
}

}  // namespace

std::string key_of(std::string_view space, std::string_view row) {
  return std::string(space).append(":").append(row);
}

Command command_for(const Request& request, std::string_view space, bool waits) {
  return std::visit(Encoder(request, space, waits), request.step);
}

Reply reply_from(const Request& request, const redisReply& answer) try {
  Reply reply;
  expect(answer.type == REDIS_REPLY_ARRAY);
  if (const auto* read = std::get_if<step::ReadFields>(&request.step)) {
    read_fields(*read, items_of(answer), reply);
  } else if (std::holds_alternative<step::ReadAll>(request.step)) {
    read_hash(items_of(answer), reply);
  } else {
    read_script_answer(request, items_of(answer), reply);
  }
  return reply;
} catch (const StoreError& error) {
  return Reply::unanswered(Status::stranded, quote(request.row) + " " + error.what());
}

Command load_script() { return {"SCRIPT", "LOAD", kRowScript}; }

}  // namespace splitkey::detail::redis
