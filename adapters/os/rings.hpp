// The two rings in which the kernel tells a thread of its switches and its page faults. They need no
// privileges, no file descriptor once they are mapped, and no system call to be read.
#pragma once

#include "adapters/os/switch_log.hpp"
#include "adapters/perf/kernel_group.hpp"
#include "runtime/counter_watch.hpp"

namespace tracefold::os {

class Rings {
 public:
  /// For the calling thread.
  Rings();
  Rings(const Rings&) = delete;
  Rings& operator=(const Rings&) = delete;
  ~Rings();

  /// 0, or the errno for which there are none.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] bool are_mapped() const { return error_ == 0 && !fork_.has_forked(); }

  // Only while they are mapped.
  SwitchLog& switches() { return switches_; }
  /// Each fault of the thread's own code leaves a bare header.
  [[nodiscard]] std::uint64_t faults() const {
    return page_of(fault_ring_)->data_head / sizeof(perf_event_header);
  }
  /// Has it look out for more than so many faults, and for switches that are not yet taken.
  void set(CounterWatch& watch, std::uint64_t faults) const {
    watch.is_mapped = fork_.flag();
    watch.heads = {&page_of(switch_ring_)->data_head, &page_of(fault_ring_)->data_head};
    watch.mark = switches_.bytes_taken() + faults * sizeof(perf_event_header);
  }

 private:
  static CounterPage* page_of(std::span<std::byte> mapping) {
    return reinterpret_cast<CounterPage*>(mapping.data());
  }
  std::span<std::byte> map(perf_event_attr attributes, std::size_t bytes);

  ForkWatch fork_;
  int error_ = 0;
  std::span<std::byte> switch_ring_;
  std::span<std::byte> fault_ring_;
  SwitchLog switches_;
};

}  // namespace tracefold::os
