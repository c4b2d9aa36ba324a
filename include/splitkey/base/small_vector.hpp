#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>

namespace splitkey::detail {

/// A scratch array of trivially copyable values. It allocates only above `kInlineCapacity`.
template <class T, std::size_t kInlineCapacity = 16>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignof(std::max_align_t));

 public:
  SmallVector() {}  // NOLINT(*-use-equals-default): leaves the storage uninitialized
  explicit SmallVector(std::size_t capacity) { reserve(capacity); }
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
  ~SmallVector() { deallocate(); }

  void reserve(std::size_t capacity) {
    if (capacity > capacity_) reallocate(capacity < 2 * capacity_ ? 2 * capacity_ : capacity);
  }

  /// New elements are uninitialized.
  void resize(std::size_t size) {
    reserve(size);
    size_ = size;
  }

  void push_back(const T& value) {
    resize(size_ + 1);
    data_[size_ - 1] = value;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  static constexpr std::size_t kElementSize = sizeof(T[1]);

  [[gnu::noinline]] void reallocate(std::size_t capacity) {
    void* const memory = ::operator new(capacity * kElementSize);
    std::memcpy(memory, static_cast<const void*>(data_), size_ * kElementSize);
    deallocate();
    data_ = static_cast<T*>(memory);
    capacity_ = capacity;
  }

  void deallocate() {
    if (capacity_ > kInlineCapacity) ::operator delete(static_cast<void*>(data_));
  }

  alignas(T) std::byte inline_storage_[kInlineCapacity * kElementSize];
  T* data_ = reinterpret_cast<T*>(inline_storage_);
  std::size_t size_ = 0;
  std::size_t capacity_ = kInlineCapacity;
};

}  // namespace splitkey::detail
