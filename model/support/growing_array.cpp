#include "model/support/growing_array.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <new>

namespace tracefold {
namespace {

constexpr std::size_t kLeastMapped = std::size_t{32} * 1024;

}  // namespace

GrowingBlock::~GrowingBlock() {
  if (capacity_ >= kLeastMapped) {
    munmap(data_, capacity_);
  } else {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDelete): it destroys a parameter by value twice
    operator delete(data_);
  }
}

void GrowingBlock::grow(std::size_t at_least) {
  const std::size_t capacity = std::bit_ceil(at_least);
  if (capacity_ >= kLeastMapped) {
    void* const moved = mremap(data_, capacity_, capacity, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) throw std::bad_alloc{};
    data_ = moved;
    capacity_ = capacity;
    return;
  }
  GrowingBlock larger;
  if (capacity < kLeastMapped) {
    larger.data_ = operator new(capacity);
  } else {
    void* const pages = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc{};
    // Clearing a huge page would be a pause of its own.
    madvise(pages, capacity, MADV_NOHUGEPAGE);
    larger.data_ = pages;
  }
  larger.capacity_ = capacity;
  if (capacity_ != 0) std::memcpy(larger.data_, data_, capacity_);
  swap(larger);
}

}  // namespace tracefold
