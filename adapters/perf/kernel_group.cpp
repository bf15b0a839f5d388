#include "adapters/perf/kernel_group.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "adapters/perf/counter_registers.hpp"
#include "runtime/clock.hpp"

namespace tracefold {
namespace {

using Kind = KernelEvent::Kind;

perf_event_attr attributes_of(KernelEvent event) {
  perf_event_attr attributes = user_mode_event(
      event.kind == Kind::Hardware ? event.hardware_type : std::uint32_t{PERF_TYPE_SOFTWARE}, event.config);
  attributes.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  // Switches happen in the kernel, so user mode alone would always count zero.
  if (event.kind == Kind::Switch) attributes.exclude_kernel = 0;
  if (event.kind == Kind::Hardware) {
    static const std::uint64_t request = request_for_registers();
    attributes.config1 = request;
  }
  // An empty record for each fault, in a ring that nobody reads: its head shows that the count has moved.
  if (event.kind == Kind::Fault) attributes.sample_period = 1;
  return attributes;
}

}  // namespace

KernelGroup::KernelGroup(std::span<const KernelEvent> events)
    : has_hardware_{std::ranges::find(events, Kind::Hardware, &KernelEvent::kind) != events.end()} {
  const bool is_open = std::ranges::all_of(events, [this](KernelEvent event) { return open(event); });
  if (!is_open || ioctl(members_.front().descriptor.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) error_ = errno;
}

KernelGroup::~KernelGroup() {
  for (const Member& member : members_) {
    if (member.page != nullptr && pages_are_mapped()) munmap(member.page, member.mapped_bytes);
  }
}

bool KernelGroup::open(KernelEvent event) {
  perf_event_attr attributes = attributes_of(event);
  const int leader = members_.empty() ? kNoLeader : members_.front().descriptor.get();
  if (members_.empty()) {
    // An event that joins a running group would count only from the thread's next turn on a core.
    attributes.disabled = 1;
    // Counters that took turns with other users' would miss events.
    attributes.pinned = has_hardware_ ? 1 : 0;
  }
  Descriptor opened = open_event(attributes, kCallingThread, leader);
  if (!opened.is_open()) return false;
  Member member{KeptDescriptor<id_of_event>{std::move(opened)}};
  if (fork_.is_armed() && (event.kind != Kind::Hardware || kHasCounterRegisters)) {
    member.mapped_bytes = (event.kind == Kind::Fault ? 2 : 1) * page_size();
    member.page = map_event(member.descriptor.get(), member.mapped_bytes);
  }
  reader_.add(event.kind, static_cast<CounterPage*>(member.page));
  members_.push_back(std::move(member));
  return true;
}

bool KernelGroup::may_read_registers() const {
  return std::ranges::any_of(members_, [](const Member& member) {
    const auto* page = static_cast<CounterPage*>(member.page);
    return page != nullptr && page->cap_user_rdpmc != 0 && page->index != 0;
  });
}

Nanoseconds KernelGroup::now() { return monotonic_now(); }

std::uint64_t KernelGroup::read_register(std::uint32_t number) { return read_counter_register(number); }

bool KernelGroup::read(std::span<std::int64_t> values) noexcept { return reader_.read(values) && !has_gaps_; }

bool KernelGroup::read_group(std::span<std::int64_t> values) noexcept {
  struct {
    std::uint64_t count, time_enabled, time_running;
    std::array<std::int64_t, kMaxValues> values;
  } answer{};
  if (error_ != 0) return false;
  const std::size_t size = sizeof answer - sizeof answer.values + members_.size() * sizeof(std::int64_t);
  // The C library's read() is a point at which a thread can be cancelled.
  const long got = syscall(SYS_read, members_.front().descriptor.get(), &answer, size);
  if (got != static_cast<long>(size) || answer.count != members_.size()) {
    error_ = got < 0 ? errno : EBUSY;
    return false;
  }
  // Hardware counters stand still while the thread is on a kind of core that lacks them.
  has_gaps_ = has_hardware_ && answer.time_running < answer.time_enabled;
  std::copy_n(answer.values.begin(), members_.size(), values.begin());
  return true;
}

}  // namespace tracefold
