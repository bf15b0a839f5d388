#include "adapters/os/switch_ring.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <cerrno>
#include <ctime>

namespace tracefold::os {

SwitchRing::SwitchRing() {
  // The pages are locked, and a network card may need what the user is allowed. These hold 341 absences.
  constexpr std::size_t kSwitchBytes = 16384;
  const std::size_t page = page_size();
  error_ = fork_.is_armed() ? map(page + std::max(kSwitchBytes, page)) : ENOSYS;
  if (error_ != 0) return;
  const std::span<std::byte> data = mapping_.subspan(page);
  switches_ = {head(),
               {reinterpret_cast<const std::uint64_t*>(data.data()), data.size() / sizeof(std::uint64_t)},
               static_cast<std::uint32_t>(sched_getcpu())};
}

SwitchRing::~SwitchRing() {
  if (is_mapped()) munmap(mapping_.data(), mapping_.size());
}

int SwitchRing::map(std::size_t bytes) {
  perf_event_attr attributes = user_mode_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attributes.context_switch = 1;
  attributes.sample_id_all = 1;
  attributes.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC_RAW;
  // Nobody waits to be woken, so as seldom as the kernel allows.
  attributes.watermark = 1;
  attributes.wakeup_watermark = static_cast<std::uint32_t>(bytes);
  const Descriptor event = open_event(attributes);
  if (!event.is_open()) return errno;
  void* const start = map_event(event.get(), bytes);
  // To mmap, EPERM means that no more memory may be locked.
  if (start == nullptr) return errno == EPERM ? ENOMEM : errno;
  mapping_ = {static_cast<std::byte*>(start), bytes};
  return 0;
}

}  // namespace tracefold::os
