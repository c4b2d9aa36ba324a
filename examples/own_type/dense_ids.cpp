// A type of your own in a split key: a set of dense ids over CRoaring.

#include <roaring/roaring.h>

#include <cstdint>
#include <iostream>
#include <memory>
#include <splitkey/algebra/laws.hpp>
#include <splitkey/splitkey.hpp>
#include <string>

class DenseIds {
 public:
  DenseIds() = default;
  explicit DenseIds(roaring_bitmap_t* bitmap) : bitmap_(bitmap) {}
  DenseIds(const DenseIds& other) : bitmap_(roaring_bitmap_copy(other.get())) {}
  DenseIds& operator=(DenseIds other) {
    bitmap_.swap(other.bitmap_);
    return *this;
  }

  void insert(std::uint32_t id) { roaring_bitmap_add(get(), id); }
  void merge(const DenseIds& other) {
    if (this != &other) roaring_bitmap_or_inplace(get(), other.get());
  }
  [[nodiscard]] std::uint64_t size() const { return roaring_bitmap_get_cardinality(get()); }
  [[nodiscard]] roaring_bitmap_t* get() const { return bitmap_.get(); }

  friend bool operator==(const DenseIds& a, const DenseIds& b) {
    return roaring_bitmap_equals(a.get(), b.get());
  }

 private:
  struct Free {
    void operator()(roaring_bitmap_t* bitmap) const { roaring_bitmap_free(bitmap); }
  };
  std::unique_ptr<roaring_bitmap_t, Free> bitmap_{roaring_bitmap_create()};
};

// Opt in...
template <>
inline constexpr bool splitkey::enable_merge<DenseIds> = true;

// ...and say how it is stored.
template <>
struct splitkey::Codec<DenseIds> : splitkey::CustomCodec<DenseIds> {
  static std::string name() { return "example.dense-ids"; }

  static std::string to_bytes(const DenseIds& ids) {
    std::string bytes(roaring_bitmap_portable_size_in_bytes(ids.get()), '\0');
    roaring_bitmap_portable_serialize(ids.get(), bytes.data());
    return bytes;
  }

  static DenseIds from_bytes(std::string_view bytes) {
    roaring_bitmap_t* bitmap = roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size());
    if (bitmap == nullptr) throw DecodeError("not a Roaring bitmap");
    return DenseIds(bitmap);
  }
};

int main() {
  using namespace splitkey;

  const LawReport laws = check_laws<DenseIds>(
      [](DenseIds& ids, Lane, Draw draw) { ids.insert(static_cast<std::uint32_t>(draw.subject)); });
  std::cout << laws << '\n';

  const Client client = connect("memory:");
  const auto voters = client.key<DenseIds>("voters");
  voters.split(4);
  for (std::uint32_t vote = 0; vote < 30'000; ++vote) {
    voters.update_async([vote](DenseIds& ids, Lane) { ids.insert(vote % 20'000); });
  }
  client.flush();

  const std::uint64_t count = voters.read().size();
  std::cout << count << " voters over " << voters.sub_keys() << " sub-keys\n";
  return laws && count == 20'000 ? 0 : 1;
}
