#pragma once

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace tracefold {

/// Under a limit on the address space, a share of it that is kept for writing the results. It takes no
/// memory.
class MemoryReserve {
 public:
  MemoryReserve() {
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
    size_ = std::min<std::size_t>(limit.rlim_cur / kShare, kMostBytes);
    pages_ = mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }
  MemoryReserve(const MemoryReserve&) = delete;
  MemoryReserve& operator=(const MemoryReserve&) = delete;
  ~MemoryReserve() { release(); }

  void release() {
    if (pages_ != MAP_FAILED) munmap(std::exchange(pages_, MAP_FAILED), size_);
  }

 private:
  static constexpr std::size_t kShare = 32;
  static constexpr std::size_t kMostBytes = std::size_t{32} << 20U;

  void* pages_ = MAP_FAILED;
  std::size_t size_ = 0;
};

}  // namespace tracefold
