#include "adapters/os/rings.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace tracefold::os {

Rings::Rings() {
  // The pages are locked, and a network card may need what the user is allowed. These hold 341 absences.
  constexpr std::size_t kSwitchBytes = 16384;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (!fork_.is_armed()) error_ = ENOSYS;

  perf_event_attr faults{};
  faults.config = PERF_COUNT_SW_PAGE_FAULTS;
  faults.sample_period = 1;
  fault_ring_ = map(faults, 2 * page);

  perf_event_attr switches{};
  switches.config = PERF_COUNT_SW_DUMMY;
  switches.context_switch = 1;
  switches.sample_id_all = 1;
  switches.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
  switches.use_clockid = 1;
  switches.clockid = CLOCK_MONOTONIC_RAW;
  switch_ring_ = map(switches, page + std::max(kSwitchBytes, page));
  if (error_ != 0) return;
  const std::span<std::byte> data = switch_ring_.subspan(page);
  switches_ = {&page_of(switch_ring_)->data_head,
               {reinterpret_cast<const std::uint64_t*>(data.data()), data.size() / sizeof(std::uint64_t)},
               static_cast<std::uint32_t>(sched_getcpu())};
}

Rings::~Rings() {
  for (const std::span<std::byte> mapping : {switch_ring_, fault_ring_}) {
    if (!mapping.empty() && !fork_.has_forked()) munmap(mapping.data(), mapping.size());
  }
}

std::span<std::byte> Rings::map(perf_event_attr attributes, std::size_t bytes) {
  if (error_ != 0) return {};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  // Nobody waits to be woken, so as seldom as the kernel allows.
  attributes.watermark = 1;
  attributes.wakeup_watermark = static_cast<std::uint32_t>(bytes);
  const Descriptor event{
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))};
  // Without write access, the kernel goes round the ring and waits for no reader.
  void* const start =
      event.is_open() ? mmap(nullptr, bytes, PROT_READ, MAP_SHARED, event.get(), 0) : MAP_FAILED;
  if (start != MAP_FAILED) return {static_cast<std::byte*>(start), bytes};
  // To mmap, EPERM means that no more memory may be locked.
  error_ = event.is_open() && errno == EPERM ? ENOMEM : errno;
  return {};
}

}  // namespace tracefold::os
