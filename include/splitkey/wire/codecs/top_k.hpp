#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "splitkey/types/top_k.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {

template <Member T>
struct Codec<TopK<T>> : detail::Slot<schema::State::TOP_K, &schema::State::Builder::initTopK,
                                     &schema::State::Reader::getTopK> {
  static std::string name() { return "topk<" + detail::name_of<T>() + ">"; }

  static void write(const TopK<T>& board, Builder out) {
    out.setCapacity(board.has_capacity() ? board.capacity() : 0);
    detail::write_values<T>(out.initMembers(), board.views(), board.size(),
                            [](const auto& entry) { return entry.member; });
    auto* score = detail::space<std::int64_t>(out.initScores(detail::list_size(board.size())));
    for (const auto& entry : board.views()) *score++ = entry.score;
  }

  static TopK<T> read(Reader in) {
    const auto members = detail::read_values<T>(in.getMembers());
    const auto scores = detail::view<std::int64_t>(in.getScores());
    detail::require(members.size() == scores.size() && members.size() <= in.getCapacity(),
                    "its members, scores and capacity do not match");
    using Entry = typename TopK<T>::EntryView;
    std::vector<Entry> entries;
    entries.reserve(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) entries.push_back({members[i], scores[i]});
    detail::require_ascending(entries);
    std::span<const Entry> unread = entries;
    TopK<T> board =
        TopK<T>::of_ranked(in.getCapacity(), entries.size(), [&](std::span<Entry> output) {
          const std::size_t count = std::min(output.size(), unread.size());
          std::copy_n(std::exchange(unread, unread.subspan(count)).begin(), count, output.begin());
          return count;
        });
    detail::require(board.size() == entries.size(), "a member repeats");
    return board;
  }
};

}  // namespace splitkey
