// A plain, fast byte form of events, which holds them from the drain until the files are written.
#pragma once

#include "model/stream.hpp"

namespace tracefold {

/// Each block can be read without those before it.
class EventLogWriter final : public EventSink {
 public:
  explicit EventLogWriter(BlockSink& sink) : sink_{sink} {}

  void consume(std::span<const Event> events) override;
  void flush();

 private:
  BlockSink& sink_;
  Bytes block_;
  std::size_t used_ = 0;
  Nanoseconds last_time_ = 0;
};

}  // namespace tracefold
