// The operator new of each library that Tracefold loads into a program, hidden from that program.
//
// A drain can run inside the program's own malloc, or in a signal handler that interrupted it, so it must
// not call malloc. Each thread has its own free lists and takes no lock. Blocks may be freed by another
// thread, or by another of Tracefold's libraries.
#include "private_heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace {

struct ThreadHeap;

struct alignas(std::max_align_t) Header {
  std::size_t size;  ///< Without the header.
  union {
    ThreadHeap* owner;
    Header* next_free;
  };
};

/// The start of a slab, which is aligned to its size. Blocks are cut from what follows.
struct alignas(std::max_align_t) Slab {
  std::size_t cut_bytes;
  std::size_t found_free;     ///< While trimming.
  std::atomic<bool> is_full;  ///< Until then, the thread that made it may cut more.
};

constexpr std::size_t kLargest = std::size_t{32} * 1024;
constexpr std::size_t kSlabBytes = std::size_t{128} * 1024;

/// Sizes go up by eighths of a power of two, and by at least the alignment.
constexpr unsigned step_bits(std::size_t size) {
  return static_cast<unsigned>(std::bit_width((size - 1) | 0xffU)) - 4;
}

constexpr std::size_t rounded_up(std::size_t size) {
  return (((size - 1) >> step_bits(size)) + 1) << step_bits(size);
}

constexpr std::size_t class_of(std::size_t size) {
  return std::size_t{8} * (step_bits(size) - 4) + ((size - 1) >> step_bits(size));
}

struct ThreadHeap {
  std::array<Header*, class_of(kLargest) + 1> free_lists;
  Slab* slab;
  std::size_t freed_since_trim;
  std::atomic<bool> is_shared;
  std::atomic<Header*> given_back;
};

void add_free(ThreadHeap& heap, Header* block) {
  block->next_free = std::exchange(heap.free_lists[class_of(block->size)], block);
  heap.freed_since_trim += block->size;
}

void give_back(ThreadHeap& owner, Header* block) {
  block->next_free = owner.given_back;
  while (!owner.given_back.compare_exchange_weak(block->next_free, block)) {
  }
}

/// A few at a time, to keep a drain short. Only the owner takes any, so the first cannot go and come again.
void take_back(ThreadHeap& heap, std::size_t most) {
  for (Header* block = heap.given_back; block != nullptr && most > 0; --most) {
    if (!heap.given_back.compare_exchange_weak(block, block->next_free)) continue;
    add_free(heap, block);
    block = heap.given_back;
  }
}

/// A pointer, since libraries that are loaded late have little room for variables of each thread.
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadHeap* own_heap = nullptr;

void* try_to_map(std::size_t size) noexcept {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

std::size_t offset_in_slab(const void* address) {
  return std::bit_cast<std::uintptr_t>(address) % kSlabBytes;
}

Slab* slab_of(void* address) {
  return reinterpret_cast<Slab*>(static_cast<std::byte*>(address) - offset_in_slab(address));
}

Slab* new_slab() noexcept {
  auto* const pages = static_cast<std::byte*>(try_to_map(2 * kSlabBytes));
  if (pages == nullptr) return nullptr;
  // The higher of two places, so that it touches the slab before it and the kernel can join them.
  const std::size_t before = kSlabBytes - offset_in_slab(pages);
  munmap(pages, before);
  if (before != kSlabBytes) munmap(pages + before + kSlabBytes, kSlabBytes - before);
  return new (pages + before) Slab{0, 0, false};
}

void* cut(Slab& slab, std::size_t bytes) {
  slab.cut_bytes += bytes;
  return reinterpret_cast<std::byte*>(&slab) + sizeof(Slab) + slab.cut_bytes - bytes;
}

ThreadHeap* thread_heap() noexcept {
  if (own_heap != nullptr) [[likely]] {
    return own_heap;
  }
  Slab* const slab = new_slab();
  if (slab != nullptr)
    own_heap = new (cut(*slab, rounded_up(sizeof(ThreadHeap)))) ThreadHeap{{}, slab, 0, false, nullptr};
  return own_heap;
}

void* take_small(std::size_t rounded) noexcept {
  ThreadHeap* const heap = thread_heap();
  if (heap == nullptr) return nullptr;
  Header*& first = heap->free_lists[class_of(rounded)];
  if (first == nullptr) take_back(*heap, 64);
  if (first != nullptr) {
    __builtin_prefetch(first->next_free, 1);
    return std::exchange(first, first->next_free);
  }
  if (sizeof(Slab) + heap->slab->cut_bytes + sizeof(Header) + rounded > kSlabBytes) {
    Slab* const slab = new_slab();
    if (slab == nullptr) return nullptr;
    heap->slab->is_full = true;
    heap->slab = slab;
  }
  return cut(*heap->slab, sizeof(Header) + rounded);
}

}  // namespace

void tracefold::trim_private_heap() noexcept {
  constexpr std::size_t kWorthTrimming = std::size_t{1} << 20U;
  if (own_heap != nullptr) take_back(*own_heap, SIZE_MAX);
  if (own_heap == nullptr || own_heap->freed_since_trim < kWorthTrimming) return;
  own_heap->freed_since_trim = 0;
  for (Header* block : own_heap->free_lists) {
    for (; block != nullptr; block = block->next_free)
      slab_of(block)->found_free += sizeof(Header) + block->size;
  }
  for (Header*& first : own_heap->free_lists) {
    for (Header** link = &first; *link != nullptr;) {
      Slab& slab = *slab_of(*link);
      const std::size_t bytes = sizeof(Header) + (*link)->size;
      if (slab.is_full && slab.found_free == slab.cut_bytes) {
        *link = (*link)->next_free;
        slab.cut_bytes = slab.found_free -= bytes;
        if (slab.cut_bytes == 0) munmap(&slab, kSlabBytes);
      } else {
        link = &(*link)->next_free;
        slab.found_free = 0;
      }
    }
  }
}

void tracefold::share_private_heap() noexcept {
  if (ThreadHeap* const heap = thread_heap()) heap->is_shared = true;
}

void* operator new(std::size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc{};
  if (size <= kLargest) size = rounded_up(std::max<std::size_t>(size, 1));
  void* const block = size <= kLargest ? take_small(size) : try_to_map(sizeof(Header) + size);
  if (block == nullptr) throw std::bad_alloc{};
  return new (block) Header{size, {own_heap}} + 1;
}

void operator delete(void* memory) noexcept {
  if (memory == nullptr) return;
  Header* block = static_cast<Header*>(memory) - 1;
  if (block->size > kLargest) {
    munmap(block, sizeof(Header) + block->size);
    return;
  }
  ThreadHeap* const heap = thread_heap();
  if (heap == nullptr) return;
  if (block->owner != heap && (heap->is_shared || block->owner->is_shared)) [[unlikely]] {
    return give_back(*block->owner, block);
  }
  add_free(*heap, block);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
