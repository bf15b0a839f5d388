// What the users of perf_event_open share: counters, TRACEFOLD_OS and sampling.
#pragma once

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <new>

#include "format/file.hpp"

namespace tracefold {

inline std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

/// An event of user mode alone, which needs no privileges.
inline perf_event_attr user_mode_event(std::uint32_t type, std::uint64_t config) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = type;
  attributes.config = config;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  return attributes;
}

inline constexpr pid_t kCallingThread = 0;
inline constexpr int kNoLeader = -1;

/// Follows `thread` on any core. If it is not open, errno says why.
inline Descriptor open_event(perf_event_attr attributes, pid_t thread = kCallingThread,
                             int leader = kNoLeader) {
  constexpr int kAnyCore = -1;
  return Descriptor{static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, thread, kAnyCore, leader, PERF_FLAG_FD_CLOEXEC))};
}

/// All events share one inode, so only this tells them apart. 0 for what is no event.
inline std::uint64_t id_of_event(int descriptor) {
  std::uint64_t id = 0;
  return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

inline bool is_forbidden(int error) { return error == EACCES || error == EPERM; }

/// The event's page, and its ring after that; or null, with errno set. The mapping keeps the event alive. It
/// has no write access, so the kernel goes round the ring and waits for no reader.
inline void* map_event(int event, std::size_t bytes) {
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, event, 0);
  return start == MAP_FAILED ? nullptr : start;
}

/// An event's pages are not mapped in the child of a fork, and not every fork runs the handlers.
class ForkWatch {
 public:
  ForkWatch() {
    static const bool* const flag = make_flag_that_forks_clear();
    flag_ = flag;
  }

  [[nodiscard]] bool is_armed() const { return flag_ != nullptr; }
  [[nodiscard]] bool has_forked() const { return is_armed() && !*flag_; }
  /// True until then.
  [[nodiscard]] const volatile bool* flag() const { return flag_; }

 private:
  static const bool* make_flag_that_forks_clear() {
    void* page = mmap(nullptr, page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return nullptr;
    if (madvise(page, page_size(), MADV_WIPEONFORK) == 0) return new (page) bool{true};
    munmap(page, page_size());
    return nullptr;
  }

  const volatile bool* flag_;
};

}  // namespace tracefold
