// With no case defined this compiles. Each case must not, and its first error must have the words
// in the comment beside it.

#include "splitkey/splitkey.hpp"

namespace splitkey::test {

struct Mystery {
  void merge(const Mystery& /*other*/) {}
  friend bool operator==(const Mystery&, const Mystery&) = default;
};

void misuse(const Client& client) {
  client.key<Fifo<int>>("jobs").push(1);
  client.whole_key<Counter>("ids").add_and_get(1);
#if defined(SPLIT_FIFO)  // a Fifo cannot .* no common order.* use a Feed, or one queue for each
  client.key<Fifo<int>>("jobs").split(4);
#elif defined(SPLIT_UNIQUE)     // a Unique cannot .* can both say yes.* use one key for each value
  client.key<Unique<std::string>>("names").split(4);
#elif defined(MERGE_FIFOS)      // a Fifo cannot .* no common order
  static_cast<void>(merge_all(std::vector<Fifo<int>>{}));
#elif defined(ADD_AND_GET)      // needs every sub-key.* use add then read, or a whole key
  client.key<Counter>("likes").add_and_get(1);
#elif defined(COMPARE_AND_SET)  // needs every sub-key.* or a whole key
  client.key<Register<int>>("owner").compare_and_set(1, 2);
#elif defined(SPLIT_WHOLE)      // a whole key cannot be split
  client.whole_key<Counter>("ids").split(2);
#elif defined(NOT_OPTED_IN)     // has not opted in.*enable_merge
  client.key<Mystery>("what").split(2);
#elif defined(TUPLE_PART)       // a Unique cannot
  client.key<std::tuple<Counter, Unique<int>>>("post").split(2);
#elif defined(NESTED_PART)      // a Fifo cannot
  static_cast<void>(merge_all(std::vector<std::tuple<Counter, Map<int, Fifo<int>>>>{}));
#elif defined(MEMBER_PART)      // must be a lane type.* a key of its own
  client.key<Map<int, Set<int>>>("fans").split(2);
#endif
}

}  // namespace splitkey::test
