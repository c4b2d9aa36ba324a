#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "splitkey/types/feed.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {

template <Member T>
struct Codec<Feed<T>> : detail::Slot<schema::State::FEED, &schema::State::Builder::initFeed,
                                     &schema::State::Reader::getFeed> {
  static std::string name() { return "feed<" + detail::name_of<T>() + ">"; }

  static void write(const Feed<T>& feed, Builder out) {
    auto* position = detail::space<FeedPosition>(out.initPositions(detail::list_size(feed.size())));
    for (const auto& entry : feed.views()) *position++ = entry.position;
    detail::write_values<T>(out.initValues(), feed.views(), feed.size(),
                            [](const auto& entry) { return entry.value; });
    std::copy(feed.erased().begin(), feed.erased().end(),
              detail::space<FeedPosition>(out.initErased(detail::list_size(feed.erased().size()))));
  }

  static Feed<T> read(Reader in) {
    const auto positions = read_positions(in.getPositions());
    const auto values = detail::read_values<T>(in.getValues());
    detail::require(positions.size() == values.size(), "its positions and values differ in number");
    std::vector<typename Feed<T>::EntryView> entries;
    entries.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) entries.push_back({positions[i], values[i]});
    Feed<T> feed = Feed<T>::of_ascending(entries, read_positions(in.getErased()));
    detail::require(feed.size() == positions.size(), "an entry is both present and erased");
    return feed;
  }

 private:
  // Not in place, since canonical form leaves out the ids if all are 0.
  static std::vector<FeedPosition> read_positions(
      capnp::List<schema::Feed::Position>::Reader list) {
    std::vector<FeedPosition> positions;
    positions.reserve(list.size());
    for (const auto position : list) positions.push_back({position.getTime(), position.getId()});
    detail::require_ascending(positions);
    return positions;
  }
};

}  // namespace splitkey
