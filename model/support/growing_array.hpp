// An array that a drain can grow to any size without a long pause.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace tracefold {

/// Untyped memory. Once it is large, it grows by moving its pages instead of copying them.
class GrowingBlock {
 public:
  GrowingBlock() = default;
  GrowingBlock(const GrowingBlock&) = delete;
  GrowingBlock& operator=(const GrowingBlock&) = delete;
  ~GrowingBlock();

  [[nodiscard]] void* data() const { return data_; }
  void reserve(std::size_t bytes) {
    if (bytes > capacity_) [[unlikely]] {
      grow(bytes);
    }
  }
  void swap(GrowingBlock& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(std::size_t at_least);

  void* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// As a vector of plain items, which never shrinks.
template <class Item>
class GrowingArray {
  static_assert(std::is_trivially_copy_constructible_v<Item> && std::is_trivially_destructible_v<Item>);

 public:
  explicit GrowingArray(std::size_t size = 0) { grow_to(size); }
  GrowingArray(const GrowingArray& other) : size_{other.size_} {
    block_.reserve(size_ * sizeof(Item));
    std::uninitialized_copy_n(other.data(), size_, data());
  }
  GrowingArray(GrowingArray&& other) noexcept : size_{std::exchange(other.size_, 0)} {
    block_.swap(other.block_);
  }
  GrowingArray& operator=(GrowingArray other) noexcept {
    block_.swap(other.block_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~GrowingArray() = default;

  void grow_to(std::size_t size) {
    while (size_ < size) push_back(Item{});
  }
  void push_back(Item item) {
    block_.reserve((size_ + 1) * sizeof(Item));
    std::construct_at(data() + size_++, item);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  Item* data() { return static_cast<Item*>(block_.data()); }
  [[nodiscard]] const Item* data() const { return static_cast<const Item*>(block_.data()); }
  Item& operator[](std::size_t index) { return data()[index]; }
  const Item& operator[](std::size_t index) const { return data()[index]; }

 private:
  GrowingBlock block_;
  std::size_t size_ = 0;
};

}  // namespace tracefold
