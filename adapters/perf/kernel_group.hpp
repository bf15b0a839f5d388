// Counts the kernel's own events without PAPI, which makes a system call for every read of a software event,
// and counts nothing at all on a processor newer than itself.
#pragma once

#include "adapters/kept_descriptor.hpp"
#include "adapters/perf/page_reader.hpp"
#include "adapters/perf/perf_event.hpp"

namespace tracefold {

// Why an event is left out.
inline constexpr const char* kEventForbidden = "not permitted; see /proc/sys/kernel/perf_event_paranoid";
inline constexpr const char* kNoSuchEvent = "this machine has no such event";

/// Counts for the calling thread, from zero. One system call reads all its events.
class KernelGroup {
 public:
  explicit KernelGroup(std::span<const KernelEvent> events);
  KernelGroup(const KernelGroup&) = delete;
  KernelGroup& operator=(const KernelGroup&) = delete;
  ~KernelGroup();

  /// 0 if it is counting, or else an errno.
  [[nodiscard]] int error() const { return error_; }
  /// True if the kernel lets this thread read the hardware counters' registers.
  [[nodiscard]] bool may_read_registers() const;
  /// False if the values are too low.
  bool read(std::span<std::int64_t> values) noexcept;
  /// Always with a system call.
  bool read_group(std::span<std::int64_t> values) noexcept;

 private:
  friend PageReader<KernelGroup>;

  struct Member {
    KeptDescriptor<id_of_event> descriptor;
    void* page = nullptr;
    std::size_t mapped_bytes = 0;
  };

  static Nanoseconds now();
  static std::uint64_t read_register(std::uint32_t number);
  [[nodiscard]] bool pages_are_mapped() const { return !fork_.has_forked(); }
  bool open(KernelEvent event);

  ForkWatch fork_;
  std::vector<Member> members_;
  PageReader<KernelGroup> reader_{*this};
  bool has_hardware_;
  bool has_gaps_ = false;
  int error_ = 0;
};

}  // namespace tracefold
