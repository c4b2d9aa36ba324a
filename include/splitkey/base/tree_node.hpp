#pragma once

// The nodes of `Tree`. A node is one allocation: a header, an array of elements, and the text that
// the elements view. A leaf's elements are records, and an inner node's are branches.
//
// A `Layout` describes the records:
//
//   Record                  the element of a leaf
//   get_key(record)         a trivially copyable key with `<`; it may view the record or its text
//   kInlineCapacity         how many records a tree holds without a node
//   get_text(record)        optional: the `std::string_view` field whose bytes the leaf owns
//   Object, append_objects  optional: what `Tree::begin` shows in place of records

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "splitkey/base/search.hpp"

namespace splitkey::detail {

/// The objects that represent a leaf's records, built by the first iteration that needs them.
struct ObjectCache {
  virtual ~ObjectCache() = default;
};

struct alignas(16) Node {
  std::size_t reference_count = 1;  ///< atomic. A node with several references is immutable.
  std::uint16_t size = 0;
  std::uint16_t capacity = 0;
  std::uint16_t height = 0;  ///< 0 in a leaf
  char* text_end = nullptr;
  std::size_t free_text_size = 0;
  mutable ObjectCache* objects = nullptr;  ///< atomic

  [[nodiscard]] bool is_shared() const {
    return __atomic_load_n(&reference_count, __ATOMIC_ACQUIRE) > 1;
  }
};

inline constexpr std::size_t kCacheLineSize = 64;
/// Records of more bytes than this are unlikely to be in a core's own cache.
inline constexpr std::size_t kMaxCachedSize = 262'144;

/// How many bytes may be read after any text in a leaf.
inline constexpr std::size_t kTextPadding = 64;

template <class Layout>
using RecordOf = typename Layout::Record;

template <class Layout>
using KeyOf = decltype(Layout::get_key(std::declval<const RecordOf<Layout>&>()));

template <class Layout, class Element = RecordOf<Layout>>
concept HasText = requires(Element& element) { Layout::get_text(element); };

template <class Element>
Element* get_elements(const Node* node) {
  auto* const header = reinterpret_cast<std::byte*>(const_cast<Node*>(node));
  constexpr std::size_t kAlignment = alignof(Element);
  return reinterpret_cast<Element*>(header +
                                    (sizeof(Node) + kAlignment - 1) / kAlignment * kAlignment);
}

template <class Element>
std::span<const Element> get_span(const Node* node) {
  return {get_elements<Element>(node), node->size};
}

template <class Layout, class Element>
std::size_t get_text_size(const Element& element) {
  if constexpr (HasText<Layout, Element>) {
    return Layout::get_text(const_cast<Element&>(element)).size();
  } else {
    return 0;
  }
}

template <class Layout, class Element>
std::size_t get_text_size(std::span<const Element> elements) {
  std::size_t size = 0;
  for (const Element& element : elements) size += get_text_size<Layout>(element);
  return size;
}

/// An upper bound on the size of a leaf's text, in constant time. `leaf` may be null.
template <class Layout>
std::size_t get_used_text_size(const Node* leaf) {
  if (!HasText<Layout> || leaf == nullptr) return 0;
  const auto* const text =
      reinterpret_cast<const char*>(get_elements<RecordOf<Layout>>(leaf) + leaf->capacity);
  return static_cast<std::size_t>(leaf->text_end - text);
}

template <class Layout>
struct Branch;

/// A counted reference to a node, or null.
template <class Layout>
class NodePointer {
 public:
  NodePointer() = default;
  NodePointer(const NodePointer& other) noexcept : NodePointer(share(other.node_)) {}
  NodePointer(NodePointer&& other) noexcept : node_(other.release()) {}
  NodePointer& operator=(NodePointer other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~NodePointer() {
    if (node_ != nullptr) drop_reference(node_);
  }

  /// Takes over a reference that `release` returned.
  static NodePointer adopt(Node* node) { return NodePointer(node); }

  static NodePointer share(const Node* node) {
    auto* const shared = const_cast<Node*>(node);
    if (shared != nullptr) __atomic_add_fetch(&shared->reference_count, 1, __ATOMIC_RELAXED);
    return NodePointer(shared);
  }

  /// An empty node with space for `capacity` elements and `text_size` bytes of text.
  template <class Element>
  static NodePointer allocate(std::size_t capacity, std::size_t text_size, unsigned height = 0) {
    const std::size_t size = sizeof(Node) + (kIsOverAligned ? alignof(Element) : 0) +
                             capacity * sizeof(Element) +
                             (HasText<Layout, Element> ? text_size + kTextPadding : 0);
    Node* const node =
        new (kIsOverAligned ? ::operator new(size, kAlignment) : ::operator new(size))
            Node{.capacity = static_cast<std::uint16_t>(capacity),
                 .height = static_cast<std::uint16_t>(height),
                 .free_text_size = text_size};
    node->text_end = reinterpret_cast<char*>(get_elements<Element>(node) + capacity);
    return NodePointer(node);
  }

  [[nodiscard]] Node* get() const { return node_; }
  Node* operator->() const { return node_; }
  explicit operator bool() const { return node_ != nullptr; }
  Node* release() { return std::exchange(node_, nullptr); }

 private:
  static constexpr bool kIsOverAligned = alignof(RecordOf<Layout>) > alignof(Node);
  static constexpr std::align_val_t kAlignment{alignof(RecordOf<Layout>)};

  explicit NodePointer(Node* node) : node_(node) {}

  template <class Element>
  static void destroy_elements(Node* node) {
    for (const Element& element : get_span<Element>(node)) element.~Element();
  }

  // Out of line, which also keeps GCC from mistaking a counted release for a use after free.
  [[gnu::noinline]] static void drop_reference(Node* node) {
    if (node->is_shared() && __atomic_sub_fetch(&node->reference_count, 1, __ATOMIC_ACQ_REL) > 0)
      return;
    if (node->height == 0) {
      destroy_elements<RecordOf<Layout>>(node);
    } else {
      for (const auto& branch : get_span<Branch<Layout>>(node))
        __builtin_prefetch(branch.child.get());
      destroy_elements<Branch<Layout>>(node);
    }
    delete node->objects;
    kIsOverAligned ? ::operator delete(node, kAlignment) : ::operator delete(node);
  }

  Node* node_ = nullptr;
};

template <class Layout>
struct Branch {
  KeyOf<Layout> last_key;  ///< of the last record under `child`
  NodePointer<Layout> child;
};

template <class Layout>
KeyOf<Layout> get_last_key(const Node* node) {
  return node->height > 0 ? get_span<Branch<Layout>>(node).back().last_key
                          : Layout::get_key(get_span<RecordOf<Layout>>(node).back());
}

/// Where the text of records comes from.
enum class TextSource : std::uint8_t {
  kExternal,
  kLeaf,  ///< so `kTextPadding` applies
};

/// Free space in an array. Records that are written to it keep viewing their original text.
template <class Record>
struct ArrayCursor {
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end - next); }

  Record* next = nullptr;
  Record* end = nullptr;
};

/// Free space at the end of a leaf.
template <class Record>
struct LeafCursor : ArrayCursor<Record> {
  LeafCursor() = default;
  explicit LeafCursor(Node* leaf)
      : ArrayCursor<Record>{get_elements<Record>(leaf) + leaf->size,
                            get_elements<Record>(leaf) + leaf->capacity},
        text(leaf->text_end),
        text_limit(text + leaf->free_text_size) {}

  [[nodiscard]] std::size_t get_free_text_size() const {
    return static_cast<std::size_t>(text_limit - text);
  }

  /// Adds what has been written to the leaf.
  void commit(Node* leaf) const {
    leaf->size = static_cast<std::uint16_t>(this->next - get_elements<Record>(leaf));
    leaf->text_end = text;
    leaf->free_text_size = get_free_text_size();
  }

  char* text = nullptr;
  char* text_limit = nullptr;
};

/// Writes a record, and advances past it if `is_kept`. There must be space for the record. Returns
/// false, and writes nothing, if there is none for its text.
template <class Layout, class Record, class Output>
[[gnu::always_inline]] inline bool write_record(Output& output, const Record& record,
                                                TextSource source, Mask is_kept = kAllOnes) {
  if constexpr (HasText<Layout, Record> && std::is_same_v<Output, LeafCursor<Record>>) {
    const std::string_view text = Layout::get_text(const_cast<Record&>(record));
    if (text.size() > output.get_free_text_size()) return false;
    if (source == TextSource::kLeaf && text.size() <= kTextPadding) [[likely]] {
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the padding follows the text
      std::memcpy(output.text, text.data(), kTextPadding);
    } else {
      std::char_traits<char>::copy(output.text, text.data(), text.size());
    }
    Layout::get_text(*output.next = record) = {output.text, text.size()};
    output.text += text.size() & is_kept;
  } else {
    *output.next = record;
  }
  output.next = advance_if(is_kept, output.next);
  return true;
}

/// `std::copy_n`, as a call of the C library: GCC expands a copy whose size it can bound into a
/// string instruction that is much slower.
template <class T>
T* copy_array(const T* source, std::size_t count, T* destination) {
  make_opaque(count);
  return std::copy_n(source, count, destination);
}

/// Copies or moves elements, with their text, into an empty node that has space for them.
template <class Layout, class Element>
void fill_node(Node* node, std::span<const Element> elements, bool is_move = false) {
  LeafCursor<Element> output(node);
  if constexpr (HasText<Layout, Element>) {
    for (const Element& element : elements)
      write_record<Layout>(output, element, TextSource::kLeaf);
  } else if constexpr (std::is_trivially_copyable_v<Element>) {
    output.next = copy_array(elements.data(), elements.size(), output.next);
  } else {
    for (const Element& element : elements) {
      is_move ? new (output.next++) Element(std::move_if_noexcept(const_cast<Element&>(element)))
              : new (output.next++) Element(element);
      ++node->size;
    }
  }
  output.commit(node);
}

inline void drop_objects(Node* node) { delete std::exchange(node->objects, nullptr); }

/// Inserts into a node that has space for the element and its text.
template <class Layout, class Element>
Element& insert_element(Node* node, std::size_t index, Element element) {
  if constexpr (HasText<Layout, Element>) {
    std::string_view& text = Layout::get_text(element);
    text = {std::char_traits<char>::copy(node->text_end, text.data(), text.size()), text.size()};
    node->text_end += text.size();
    node->free_text_size -= text.size();
  }
  Element* const position = get_elements<Element>(node) + index;
  Element* const end = get_elements<Element>(node) + node->size;
  if (position == end) {
    new (end) Element(std::move(element));
  } else {
    new (end) Element(std::move(end[-1]));
    std::move_backward(position, end - 1, end);
    *position = std::move(element);
  }
  ++node->size;
  drop_objects(node);
  return *position;
}

/// The element's text stays in the node until that is next reallocated.
template <class Element>
void erase_element(Node* node, std::size_t index) {
  Element* const elements = get_elements<Element>(node);
  std::move(elements + index + 1, elements + node->size, elements + index);
  elements[--node->size].~Element();
  drop_objects(node);
}

}  // namespace splitkey::detail
