// The ring in which the kernel tells a thread of its switches. It needs no privileges, no file descriptor
// once it is mapped, and no system call to be read.
#pragma once

#include "adapters/os/switch_log.hpp"
#include "adapters/perf/page_reader.hpp"
#include "adapters/perf/perf_event.hpp"
#include "runtime/hooks/counter_watch.hpp"

namespace tracefold::os {

class SwitchRing {
 public:
  /// For the calling thread.
  SwitchRing();
  SwitchRing(const SwitchRing&) = delete;
  SwitchRing& operator=(const SwitchRing&) = delete;
  ~SwitchRing();

  /// 0, or the errno for which there is none.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] bool is_mapped() const { return error_ == 0 && !fork_.has_forked(); }

  // Only while it is mapped.
  SwitchLog& switches() { return switches_; }
  /// Has it look out for switches that are not yet taken.
  void set(CounterWatch& watch) const {
    watch.is_mapped = fork_.flag();
    watch.head = head();
    watch.mark = switches_.bytes_taken();
  }

 private:
  [[nodiscard]] const volatile __u64* head() const {
    return &reinterpret_cast<CounterPage*>(mapping_.data())->data_head;
  }
  /// Returns 0 or an errno.
  int map(std::size_t bytes);

  ForkWatch fork_;
  int error_ = 0;
  std::span<std::byte> mapping_;
  SwitchLog switches_;
};

}  // namespace tracefold::os
