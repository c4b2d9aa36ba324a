#include <fmt/format.h>

#include <charconv>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string>

#include "cli/known_types.hpp"
#include "cli/program.hpp"
#include "cli/reads.hpp"
#include "cli/show.hpp"

namespace splitkey::cli {
namespace {

using detail::quote;
using Text = std::string;

constexpr const char* kGroup = "Writes";
constexpr std::int64_t kMostStock = Key<BoundedCounter>::kMostStock;

template <class T>
T member_of(const Text& word) {
  if constexpr (std::is_same_v<T, Text>) {
    return word;
  } else {
    T number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc() && end == word.data() + word.size()) return number;
    throw Error(quote(word) + " is not a member of a set of " + detail::name_of<T>());
  }
}

/// Writes each member to the key, as whichever of the types it is, or else as the first.
template <class First, class... Others, class Write>
void for_members(const Client& client, const Arguments& given, Write write) {
  const auto write_as = [&]<class T>(std::type_identity<T>) {
    std::vector<typename T::value_type> members;
    members.reserve(given.texts.size());
    for (const Text& word : given.texts) members.push_back(member_of<typename T::value_type>(word));
    client.bulk([&](const Client& together) {
      const Key<T> key = together.key<T>(given.key);
      for (const auto& member : members) write(key, member);
    });
  };
  const std::optional<KeyInfo> info = client.find(given.key);
  if (!info || !TypeList<Others...>::with(info->type, write_as))
    write_as(std::type_identity<First>{});
}

void add(const Client& client, const Arguments& given) {
  const std::int64_t amount = given.number.value();
  if (given.flag)
    return fmt::print("{}\n", client.whole_key<Counter>(given.key).add_and_get(amount));
  // A store checks only the one partial, and a split key has others.
  const Key<Counter> key = client.key<Counter>(given.key);
  Counter result = key.read();
  result.add(Lane::fresh(), amount);
  try {
    static_cast<void>(result.value());
  } catch (const Overflow&) {
    throw Overflow(fmt::format("adding {} to the key {} would overflow it; nothing was added",
                               amount, quote(given.key)));
  }
  key.add(amount);
}

void add_number_commands(Program& program) {
  program.command(kGroup, "add", "Add to a counter")
      .key()
      .number("N", &Arguments::number, "a whole number, which may be negative")
      .flag("--and-get", "print the value right after; this makes, or needs, a whole key")
      .runs([&](const Arguments& given) { add(program.store(), given); });
  const auto extreme = [&]<class T>(std::type_identity<T>, const Text& name, const Text& help) {
    program.command(kGroup, name, help)
        .key()
        .number("N", &Arguments::number, "a whole number")
        .runs([&](const Arguments& given) {
          program.store().key<T>(given.key).update(given.number.value());
        });
  };
  extreme(std::type_identity<Max<std::int64_t>>{}, "max", "Keep the greatest number");
  extreme(std::type_identity<Min<std::int64_t>>{}, "min", "Keep the least number");
  program.command(kGroup, "stock", "Add stock")
      .key()
      .number("N", &Arguments::number, "how much", 0, kMostStock)
      .runs([&](const Arguments& given) {
        program.store().key<BoundedCounter>(given.key).add(given.number.value());
      });
  program.command(kGroup, "take", "Take stock; the status is 1 if too little is left")
      .key()
      .number("[N]", &Arguments::number, "how much; 1 by default", 0, kMostStock)
      .runs([&](const Arguments& given) {
        const Client client = program.existing_store();
        const std::int64_t amount = given.number.value_or(1);
        if (client.key<BoundedCounter>(existing(client, given.key).name).try_take(amount)) return;
        throw Error(fmt::format("sold out: the key {} has less than {}", quote(given.key), amount));
      });
  program.command(kGroup, "score", "Offer a member's score to a leaderboard")
      .key()
      .text("MEMBER", "whose score it is")
      .number("SCORE", &Arguments::number, "a whole number; the member's best is kept")
      .number("[--capacity]", &Arguments::capacity, "100 for a new board; it can only shrink", 1,
              1'000'000)
      .runs([&](const Arguments& given) {
        program.store().key<TopK<Text>>(given.key).update(given.text, given.number.value(),
                                                          given.capacity);
      });
}

void add_member_commands(Program& program) {
  program.command(kGroup, "insert", "Insert members into a set")
      .key()
      .texts("MEMBER", "one or more")
      .runs([&](const Arguments& given) {
        for_members<Set<Text>, Set<std::uint64_t>, Set<std::int64_t>, GrowSet<Text>,
                    GrowSet<std::uint64_t>, GrowSet<std::int64_t>>(
            program.store(), given,
            [](const auto& key, const auto& member) { key.insert_async(member); });
      });
  program.command(kGroup, "erase", "Erase members from a set")
      .key()
      .texts("MEMBER", "one or more")
      .runs([&](const Arguments& given) {
        const Client client = program.existing_store();
        if (!client.find(given.key)) return;
        for_members<Set<Text>, Set<std::uint64_t>, Set<std::int64_t>>(
            client, given, [](const auto& key, const auto& member) { key.erase_async(member); });
      });
  program.command(kGroup, "visit", "Count members in an estimate of distinct ones")
      .key()
      .texts("MEMBER", "one or more")
      .runs([&](const Arguments& given) {
        program.store().key<Distinct>(given.key).update([&](Distinct& visitors, Lane) {
          for (const Text& member : given.texts) visitors.insert(member);
        });
      });
}

void add_timed_commands(Program& program) {
  const Text now = "by default the microseconds since 1970";
  program.command(kGroup, "set", "Write a register, where the last write wins")
      .key()
      .text("VALUE", "the value")
      .number("[--time]", &Arguments::time, now)
      .runs([&](const Arguments& given) {
        program.store().key<Register<Text>>(given.key).set(given.time.value_or(microseconds_now()),
                                                           given.text);
      });
  program.command(kGroup, "post", "Add an entry to a feed, and print its time and id")
      .key()
      .text("VALUE", "the entry")
      .number("[--time]", &Arguments::time, now)
      .number("[--id]", &Arguments::id, "by default a random one", 0)
      .runs([&](const Arguments& given) {
        const FeedPosition position{
            given.time.value_or(microseconds_now()),
            given.id ? static_cast<std::uint64_t>(*given.id) : Lane::fresh().id << 1 >> 1};
        program.store().key<Feed<Text>>(given.key).insert(position, given.text);
        fmt::print("{}\t{}\n", position.time, position.id);
      });
  program.command(kGroup, "unpost", "Erase an entry from a feed, for good")
      .key()
      .number("TIME", &Arguments::time, "the entry's time")
      .number("ID", &Arguments::id, "the entry's id", 0)
      .runs([&](const Arguments& given) {
        program.store().key<Feed<Text>>(given.key).erase(
            {given.time.value(), static_cast<std::uint64_t>(given.id.value())});
      });
}

void add_unsplittable_commands(Program& program) {
  program.command(kGroup, "push", "Add items to the back of a queue")
      .key()
      .texts("ITEM", "one or more")
      .runs([&](const Arguments& given) {
        for_members<Fifo<Text>>(program.store(), given,
                                [](const auto& key, const auto& item) { key.push_async(item); });
      });
  program
      .command(kGroup, "pop",
               "Remove and print a queue's oldest item; the status is 1 if it is empty")
      .key()
      .runs([&](const Arguments& given) {
        const Client client = program.existing_store();
        const std::optional<Text> item =
            client.key<Fifo<Text>>(existing(client, given.key).name).pop();
        if (!item) throw Error("the queue " + quote(given.key) + " is empty");
        // The item has left the queue, so it must reach the user somehow.
        static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
        if (std::fputs((show(*item) + '\n').c_str(), stdout) < 0 || std::fflush(stdout) != 0)
          throw Error("cannot write the result; the item that was popped is: " + show(*item));
      });
  program.command(kGroup, "claim", "Claim a unique value; the status is 1 if it is taken")
      .key()
      .text("VALUE", "the value")
      .runs([&](const Arguments& given) {
        if (program.store().key<Unique<Text>>(given.key).claim(given.text)) return;
        throw Error(quote(given.text) + " is already taken in " + quote(given.key));
      });
  program.command(kGroup, "release", "Free a unique value")
      .key()
      .text("VALUE", "the value")
      .runs([&](const Arguments& given) {
        const Client client = program.existing_store();
        client.key<Unique<Text>>(existing(client, given.key).name).release(given.text);
      });
}

}  // namespace

void add_write_commands(Program& program) {
  add_number_commands(program);
  add_member_commands(program);
  add_timed_commands(program);
  add_unsplittable_commands(program);
}

}  // namespace splitkey::cli
