#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "runtime/clock.hpp"
#include "runtime/metering/metering.hpp"
#include "runtime/metering/read_sharing.hpp"

namespace tracefold {

/// Gives one thread's events their counter values.
class CounterReader {
 public:
  CounterReader(Session& session, ThreadMeters meters);

  [[nodiscard]] std::size_t count() const { return count_; }
  /// Whether every enter and leave has to come here.
  [[nodiscard]] bool needs_slow_path() const { return needs_slow_path_; }
  /// Before the clock is read for an enter, or for a leave. The values may be from a read a moment ago.
  void read_before_clock(bool is_enter, std::span<std::int64_t> values) noexcept {
    if (meters_.counters) read_counters(is_enter, values);
  }
  /// The rest of the values, for an event at `when`.
  void read_after_clock(Ticks when, bool in_mpi, std::span<std::int64_t> values) const noexcept {
    if (meters_.os) meters_.os->read(when, in_mpi, values.subspan(meters_.count).first<OsCounters::kCount>());
  }
  /// The values as they are now. Returns how many there are.
  std::size_t read(std::span<std::int64_t> values) noexcept;
  /// Takes as long as a read, to time it.
  void rehearse() noexcept;
  /// On the thread that is counted.
  void stop() noexcept { meters_ = {}; }

 private:
  void decide_on_sharing() noexcept;
  void read_counters(bool is_enter, std::span<std::int64_t> values) noexcept;
  void read_afresh(std::span<std::int64_t> values) noexcept;

  Session& session_;
  ThreadMeters meters_;
  std::size_t count_;
  bool needs_slow_path_;
  bool has_failed_ = false;
  std::optional<ReadSharing> sharing_;
  std::array<std::int64_t, kMaxValues> shared_{};
};

}  // namespace tracefold
