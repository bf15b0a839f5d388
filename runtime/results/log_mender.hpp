#pragma once

#include <vector>

#include "model/stream.hpp"

namespace tracefold {

/// For a log that is not as the files need it: leaves out the counters that other ranks lack, and closes the
/// regions that were open where the log was cut short.
class LogMender final : public EventSink {
 public:
  LogMender(std::span<const std::uint32_t> kept_counters, EventSink& sink)
      : kept_counters_{kept_counters}, batcher_{sink} {}

  void consume(std::span<const Event> events) override {
    for (const Event& event : events) {
      last_.time = event.time;
      if (is_operation(event.kind)) {
        batcher_.add(event);
        continue;
      }
      last_ = event;
      last_.data = counters_.data();
      last_.size = static_cast<std::uint8_t>(kept_counters_.size());
      for (std::size_t i = 0; i < kept_counters_.size(); ++i) counters_[i] = event.data[kept_counters_[i]];
      batcher_.add(last_);
      if (event.kind == EventKind::Enter) {
        open_.push_back(event.region);
      } else {
        open_.pop_back();
      }
    }
  }

  void finish() {
    last_.kind = EventKind::Leave;
    last_.pause = 0;
    for (; !open_.empty(); open_.pop_back()) {
      last_.region = open_.back();
      batcher_.add(last_);
    }
    batcher_.flush();
  }

 private:
  std::span<const std::uint32_t> kept_counters_;
  EventBatcher batcher_;
  std::array<std::int64_t, kMaxValues> counters_{};
  Event last_;
  std::vector<RegionId> open_;
};

}  // namespace tracefold
