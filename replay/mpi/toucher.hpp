#pragma once

#include "replay/mpi/message_memory.hpp"

namespace tracefold::replay {

/// Between calls, writes what was or will be sent and reads what was received, as a program does. That
/// moves the memory to this core's cache, from where the next message has to fetch it.
class Toucher {
 public:
  /// A message below this size costs the same wherever it is.
  static constexpr std::int64_t kSmallest = 512;

  Toucher() { waiting_.reserve(kMostWaiting); }

  /// MPI is done with the first `bytes` of the memory's latest message.
  void note_used(MessageMemory& memory, std::int64_t bytes);
  [[nodiscard]] bool has_work() const { return !waiting_.empty(); }

  /// Both stop in time for the deadline, which is on the pacer's clock.
  static void write(MessageMemory& memory, const BufferShape& shape, std::int64_t deadline);
  void catch_up(std::int64_t deadline);

 private:
  static constexpr std::size_t kMostWaiting = 256;
  std::vector<MessageMemory*> waiting_;
};

}  // namespace tracefold::replay
