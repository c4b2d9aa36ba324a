#pragma once

#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "splitkey/types/grow_set.hpp"
#include "splitkey/types/set.hpp"
#include "splitkey/wire/codec.hpp"

namespace splitkey {

template <Member T>
struct Codec<GrowSet<T>>
    : detail::Slot<schema::State::GROW_SET, &schema::State::Builder::initGrowSet,
                   &schema::State::Reader::getGrowSet> {
  static std::string name() { return "growset<" + detail::name_of<T>() + ">"; }

  static void write(const GrowSet<T>& set, Builder out) {
    detail::write_values<T>(out.initMembers(), set.views(), set.size());
  }

  static GrowSet<T> read(Reader in) {
    GrowSet<T> set;
    merge(set, in);
    return set;
  }

  static void merge(GrowSet<T>& target, Reader in) {
    target.merge_ascending(detail::read_values<T>(in.getMembers()));
  }
};

template <Member T>
struct Codec<Set<T>> : detail::Slot<schema::State::SET, &schema::State::Builder::initSet,
                                    &schema::State::Reader::getSet> {
  static std::string name() { return "set<" + detail::name_of<T>() + ">"; }

  static void write(const Set<T>& set, Builder out) {
    const auto [lanes, ranges, entries] = set.state().export_parts();
    detail::fill(out.initLanes(detail::list_size(lanes.size())), std::span(lanes));
    detail::fill(out.initSeen(detail::list_size(ranges.size())), std::span(ranges));
    const unsigned size = detail::list_size(entries.size());
    if constexpr (std::is_signed_v<T>) {
      detail::fill(out.initSignedEntries(size), std::span(entries));
    } else if constexpr (std::is_unsigned_v<T>) {
      detail::fill(out.initUnsignedEntries(size), std::span(entries));
    } else {
      auto list = out.initStringEntries(size);
      unsigned i = 0;
      for (const auto& [member, dot] : entries) {
        list[i].setMember(detail::as_data(member));
        list[i++].setDot(dot);
      }
    }
  }

  static Set<T> read(Reader in) {
    Set<T> set;
    merge(set, in);
    return set;
  }

  static void merge(Set<T>& target, Reader in) {
    target.state().merge_parts({detail::view<Lane>(in.getLanes()),
                                detail::view<detail::DotRange>(in.getSeen()), read_entries(in)});
  }

 private:
  using Entry = typename Set<T>::State::Entry;

  static auto read_entries(Reader in) {
    detail::require(std::is_signed_v<T>     ? in.isSignedEntries()
                    : std::is_unsigned_v<T> ? in.isUnsignedEntries()
                                            : in.isStringEntries(),
                    "its members are of another type");
    if constexpr (std::is_integral_v<T>) {
      const auto entries = std::is_signed_v<T> ? detail::view<Entry>(in.getSignedEntries())
                                               : detail::view<Entry>(in.getUnsignedEntries());
      if (!entries.empty()) {
        detail::narrow<T>(entries.front().member);
        detail::narrow<T>(entries.back().member);
      }
      return entries;
    } else {
      std::vector<Entry> entries;
      const auto list = in.getStringEntries();
      entries.reserve(list.size());
      for (const auto entry : list) {
        entries.push_back({detail::as_text(entry.getMember()), entry.getDot()});
      }
      return entries;
    }
  }
};

}  // namespace splitkey
