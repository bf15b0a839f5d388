#pragma once

#include <atomic>
#include <cstdint>

#include "replay/call_reader.hpp"

namespace tracefold::replay {

/// How a replayed thread shows the watchdog that it gets on.
class Pulse {
 public:
  void begin(const RecordedCall& call) { call_.store(&call, std::memory_order_relaxed); }
  /// Before and after anything that waits for others.
  void beat() { beats_.store(beats_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }
  void stop() { call_ = &kNoMoreCalls; }

  [[nodiscard]] std::uint64_t beats() const { return beats_.load(std::memory_order_acquire); }
  [[nodiscard]] bool has_stopped() const { return call_ == &kNoMoreCalls; }
  [[nodiscard]] bool is_waiting() const { return beats() % 2 != 0; }
  /// Only for a thread that is stuck.
  [[nodiscard]] const RecordedCall* call() const { return call_; }

 private:
  static inline const RecordedCall kNoMoreCalls;
  std::atomic<std::uint64_t> beats_ = 0;
  std::atomic<const RecordedCall*> call_ = nullptr;
};

}  // namespace tracefold::replay
