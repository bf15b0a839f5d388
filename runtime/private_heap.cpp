// The operator new of each library that Tracefold loads into a program, hidden from that program.
//
// A drain can run inside the program's own malloc, or in a signal handler that interrupted it, so it must
// not call malloc. Each thread has its own free lists and takes no lock. Blocks may be freed by another
// thread, or by another of Tracefold's libraries.
#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

namespace {

struct alignas(std::max_align_t) Header {
  std::size_t size;
  Header* next_free;
};

constexpr std::size_t kSmallest = 32;
constexpr std::size_t kLargest = std::size_t{32} * 1024;
constexpr std::size_t kSlabBytes = std::size_t{256} * 1024;

/// Sizes go up by halves of a power of two: 32, 48, 64, 96, ...
constexpr std::size_t rounded_up(std::size_t size) {
  if (size <= kSmallest) return kSmallest;
  const std::size_t power = std::bit_ceil(size);
  return size <= power / 4 * 3 ? power / 4 * 3 : power;
}

constexpr std::size_t class_of(std::size_t rounded) {
  return 2 * static_cast<std::size_t>(std::bit_width(rounded) - std::bit_width(kSmallest)) +
         (std::has_single_bit(rounded) ? 0 : 1);
}

struct ThreadHeap {
  std::array<Header*, class_of(kLargest) + 1> free_lists;
  std::byte* slab;
  std::size_t slab_left;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadHeap heap{};

void* map_pages(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc{};
  return pages;
}

void* take_small(std::size_t rounded) {
  if (Header* block = heap.free_lists[class_of(rounded)]) {
    heap.free_lists[class_of(rounded)] = block->next_free;
    __builtin_prefetch(block->next_free, 1);
    return block;
  }
  if (heap.slab_left < rounded) {
    heap.slab = static_cast<std::byte*>(map_pages(kSlabBytes));
    heap.slab_left = kSlabBytes;
  }
  heap.slab_left -= rounded;
  return heap.slab + heap.slab_left;
}

}  // namespace

void* operator new(std::size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc{};
  size += sizeof(Header);
  if (size <= kLargest) size = rounded_up(size);
  return new (size <= kLargest ? take_small(size) : map_pages(size)) Header{size, nullptr} + 1;
}

void operator delete(void* memory) noexcept {
  if (memory == nullptr) return;
  Header* block = static_cast<Header*>(memory) - 1;
  if (block->size > kLargest) {
    munmap(block, block->size);
    return;
  }
  block->next_free = heap.free_lists[class_of(block->size)];
  heap.free_lists[class_of(block->size)] = block;
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
