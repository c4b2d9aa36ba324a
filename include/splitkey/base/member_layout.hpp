#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "splitkey/base/tree.hpp"

namespace splitkey::detail {

/// Records that are nothing but an integer or a string.
template <class T>
struct MemberLayout {
  using Record = T;
  static constexpr std::size_t kInlineCapacity = 8;

  static T get_key(T member) { return member; }
};

template <>
struct MemberLayout<std::string> {
  using Record = std::string_view;
  using Object = std::string;
  static constexpr std::size_t kInlineCapacity = 0;

  static Record get_key(Record member) { return member; }
  static Record& get_text(Record& member) { return member; }
  static void append_objects(Record member, std::vector<Object>& objects) {
    objects.emplace_back(member);
  }
};

template <class T>
using MemberTree = Tree<MemberLayout<T>>;

}  // namespace splitkey::detail
