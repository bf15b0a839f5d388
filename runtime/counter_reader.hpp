#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "runtime/counter_source.hpp"
#include "runtime/read_sharing.hpp"

namespace tracefold {

class Session;

/// Gives one thread's events their counter values.
class CounterReader {
 public:
  /// Without `counters`, there are no values.
  CounterReader(Session& session, std::unique_ptr<ThreadCounters> counters, std::size_t count);

  [[nodiscard]] std::size_t count() const { return count_; }
  /// The values for an enter, or for a leave, perhaps from a read a moment ago. Returns how many there are.
  std::size_t read_for_event(bool is_enter, std::span<std::int64_t> values) noexcept;
  /// The values as they are now. Returns how many there are.
  std::size_t read(std::span<std::int64_t> values) noexcept;
  /// On the thread that is counted.
  void stop() noexcept { counters_.reset(); }

 private:
  void decide_on_sharing() noexcept;

  Session& session_;
  std::unique_ptr<ThreadCounters> counters_;
  std::size_t count_;
  bool has_failed_ = false;
  std::optional<ReadSharing> sharing_;
  std::array<std::int64_t, kMaxValues> shared_{};
};

}  // namespace tracefold
