// The operator new of each library that Tracefold loads into a program, hidden from that program.
//
// A drain can run inside the program's own malloc, or in a signal handler that interrupted it, so it must
// not call malloc. Each thread has its own free lists and takes no lock. Blocks may be freed by another
// thread, or by another of Tracefold's libraries.
#include "private_heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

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
  /// Null unless the block is free and in its owner's lists; the last of a list points to itself.
  Header* next_own;
};

/// The start of a slab, which is aligned to its size. Blocks are cut from what follows.
struct alignas(std::max_align_t) Slab {
  ThreadHeap* owner;
  Slab* older;  ///< Of the same owner.
  std::size_t cut_bytes;
  std::size_t found_free;     ///< While another thread trims.
  std::atomic<bool> is_full;  ///< Until then, the owner may cut more.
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

using FreeLists = std::array<Header*, class_of(kLargest) + 1>;

struct ThreadHeap {
  FreeLists own;
  FreeLists borrowed;  ///< Cut from other heaps' slabs.
  Slab* slab;
  std::size_t freed_since_trim;
  std::atomic<bool> is_shared;
  std::atomic<Header*> given_back;
  std::atomic<bool> is_left;  ///< Whoever clears this may work on the heap.
  ThreadHeap* shared_before;
  std::size_t slab_count = 1;
};

/// The link of a free block that is not in its owner's lists.
Header*& next_foreign(Header* block) { return *reinterpret_cast<Header**>(block + 1); }

void add_own(ThreadHeap& heap, Header* block) {
  Header* const next = std::exchange(heap.own[class_of(block->size)], block);
  block->next_own = next == nullptr ? block : next;
}

void give_back(ThreadHeap& owner, Header* block) {
  next_foreign(block) = owner.given_back;
  while (!owner.given_back.compare_exchange_weak(next_foreign(block), block)) {
  }
}

/// A few at a time, to keep a drain short. Only the owner takes any, so the first cannot go and come again.
void take_back(ThreadHeap& heap, std::size_t most) {
  for (Header* block = heap.given_back; block != nullptr && most > 0; --most) {
    if (!heap.given_back.compare_exchange_weak(block, next_foreign(block))) continue;
    add_own(heap, block);
    heap.freed_since_trim += block->size;
    block = heap.given_back;
  }
}

constinit std::atomic<ThreadHeap*> last_shared = nullptr;

/// A pointer, since libraries that are loaded late have little room for variables of each thread.
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadHeap* own_heap = nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadHeap* left_heap = nullptr;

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
  return new (pages + before) Slab{nullptr, nullptr, 0, 0, false};
}

Header* block_at(Slab& slab, std::size_t offset) {
  return reinterpret_cast<Header*>(reinterpret_cast<std::byte*>(&slab + 1) + offset);
}

Header* cut(Slab& slab, std::size_t size) {
  return new (block_at(slab, std::exchange(slab.cut_bytes, slab.cut_bytes + sizeof(Header) + size)))
      Header{size, nullptr};
}

ThreadHeap* thread_heap() noexcept {
  if (own_heap != nullptr) [[likely]] {
    return own_heap;
  }
  Slab* const slab = new_slab();
  if (slab != nullptr)
    slab->owner = own_heap = new (cut(*slab, rounded_up(sizeof(ThreadHeap))) + 1)
        ThreadHeap{{}, {}, slab, 0, false, nullptr, false, nullptr};
  return own_heap;
}

Header* take_small(std::size_t rounded) noexcept {
  ThreadHeap* const heap = thread_heap();
  if (heap == nullptr) return nullptr;
  Header*& first = heap->own[class_of(rounded)];
  if (first == nullptr) take_back(*heap, 64);
  if (first != nullptr) {
    Header* const next = first->next_own;
    first->next_own = nullptr;
    __builtin_prefetch(next, 1);
    return std::exchange(first, next == first ? nullptr : next);
  }
  if (Header*& borrowed = heap->borrowed[class_of(rounded)]; borrowed != nullptr)
    return std::exchange(borrowed, next_foreign(borrowed));
  if (sizeof(Slab) + heap->slab->cut_bytes + sizeof(Header) + rounded > kSlabBytes) {
    Slab* const slab = new_slab();
    if (slab == nullptr) return nullptr;
    slab->owner = heap;
    slab->older = std::exchange(heap->slab, slab);
    slab->older->is_full = true;
    ++heap->slab_count;
  }
  return cut(*heap->slab, rounded);
}

Header* take_large(std::size_t size) noexcept {
  void* const pages = try_to_map(sizeof(Header) + size);
  return pages == nullptr ? nullptr : new (pages) Header{size, nullptr};
}

/// The whole pages between two offsets.
void drop_pages(Slab& slab, std::size_t from, std::size_t to) {
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t first = (sizeof(Slab) + from + page - 1) / page * page;
  const std::size_t end = (sizeof(Slab) + to) / page * page;
  if (first < end) madvise(reinterpret_cast<std::byte*>(&slab) + first, end - first, MADV_DONTNEED);
}

std::size_t after_block(Slab& slab, std::size_t offset) {
  return offset + sizeof(Header) + block_at(slab, offset)->size;
}

std::size_t after_free_blocks(Slab& slab, std::size_t offset) {
  while (offset < slab.cut_bytes && block_at(slab, offset)->next_own != nullptr)
    offset = after_block(slab, offset);
  return offset;
}

/// Lists its free blocks again, but for long rows of them. Those become one that is in no list, and has no
/// pages. False if all are free.
bool trim_slab(ThreadHeap& heap, Slab& slab) {
  constexpr std::size_t kLongRow = std::size_t{8} * 1024;
  for (std::size_t at = 0; at < slab.cut_bytes;) {
    const std::size_t end = after_free_blocks(slab, at);
    if (end - at == slab.cut_bytes && slab.is_full) return false;
    if (end - at >= kLongRow) {
      block_at(slab, at)->size = end - at - sizeof(Header);
      drop_pages(slab, at + sizeof(Header), end);
      at = end;
    }
    for (; at < end; at = after_block(slab, at)) add_own(heap, block_at(slab, at));
    if (at < slab.cut_bytes) at = after_block(slab, at);
  }
  return slab.cut_bytes > 0 || !slab.is_full;
}

/// Goes through the slabs, which is far quicker than following the lists, and leaves those in order.
void trim_own(ThreadHeap& heap) {
  heap.own = {};
  for (Slab** link = &heap.slab; *link != nullptr;) {
    if (trim_slab(heap, **link)) {
      link = &(*link)->older;
    } else {
      munmap(std::exchange(*link, (*link)->older), kSlabBytes);
      --heap.slab_count;
    }
  }
}

/// A slab stays in its owner's list, so its first page has to stay too.
void trim_borrowed(ThreadHeap& heap) {
  for (Header* block : heap.borrowed) {
    for (; block != nullptr; block = next_foreign(block))
      slab_of(block)->found_free += sizeof(Header) + block->size;
  }
  for (Header*& first : heap.borrowed) {
    for (Header** link = &first; *link != nullptr;) {
      Slab& slab = *slab_of(*link);
      const std::size_t bytes = sizeof(Header) + (*link)->size;
      if (slab.is_full && slab.found_free == slab.cut_bytes) {
        *link = next_foreign(*link);
        slab.cut_bytes = slab.found_free -= bytes;
        if (slab.cut_bytes == 0) drop_pages(slab, 0, kSlabBytes - sizeof(Slab));
      } else {
        link = &next_foreign(*link);
        slab.found_free = 0;
      }
    }
  }
}

void trim(ThreadHeap& heap) {
  constexpr std::size_t kWorthTrimming = std::size_t{1} << 20U;
  take_back(heap, SIZE_MAX);
  // Trimming goes through the whole heap, so a large one has to have more to give.
  if (heap.freed_since_trim < std::max(kWorthTrimming, heap.slab_count * kSlabBytes / 4)) return;
  heap.freed_since_trim = 0;
  trim_own(heap);
  trim_borrowed(heap);
}

}  // namespace

void tracefold::trim_private_heap() noexcept {
  if (own_heap != nullptr) trim(*own_heap);
  // This is called for each of a process's threads, which may be thousands. So a longer list is gone through
  // less often.
  constexpr std::ptrdiff_t kHeapsPerCall = 64;
  static constinit std::atomic<std::ptrdiff_t> heaps_ahead = 0;
  if (heaps_ahead.fetch_sub(kHeapsPerCall) > kHeapsPerCall) return;
  std::ptrdiff_t count = 0;
  for (ThreadHeap* heap = last_shared; heap != nullptr; heap = heap->shared_before, ++count) {
    if (!heap->is_left.exchange(false)) continue;
    trim(*heap);
    heap->is_left = true;
  }
  heaps_ahead = count;
}

void tracefold::share_private_heap() noexcept {
  if (left_heap != nullptr) {
    while (!left_heap->is_left.exchange(false)) usleep(1000);
    own_heap = std::exchange(left_heap, nullptr);
  }
  ThreadHeap* const heap = thread_heap();
  if (heap == nullptr || heap->is_shared.exchange(true)) return;
  heap->shared_before = last_shared;
  while (!last_shared.compare_exchange_weak(heap->shared_before, heap)) {
  }
}

void tracefold::leave_private_heap() noexcept {
  if (own_heap == nullptr || !own_heap->is_shared) return;
  // It has borrowed nothing, so this touches no other heap.
  trim(*own_heap);
  left_heap = std::exchange(own_heap, nullptr);
  left_heap->is_left = true;
}

void* operator new(std::size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc{};
  Header* const block =
      size <= kLargest ? take_small(rounded_up(std::max<std::size_t>(size, 1))) : take_large(size);
  if (block == nullptr) throw std::bad_alloc{};
  return block + 1;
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
  ThreadHeap& owner = *slab_of(block)->owner;
  if (&owner == heap) [[likely]] {
    add_own(owner, block);
  } else if (heap->is_shared || owner.is_shared) {
    return give_back(owner, block);
  } else {
    next_foreign(block) = std::exchange(heap->borrowed[class_of(block->size)], block);
  }
  heap->freed_since_trim += block->size;
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
