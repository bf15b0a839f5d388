#pragma once

#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>

#include "replay/buffer_needs.hpp"

namespace tracefold::replay {

class LoanPool;

/// Zeroed memory for one message at a time.
struct MessageMemory {
  /// Only the first `reach` bytes get pages now. The rest costs nothing unless it is used.
  MessageMemory(std::int64_t its_room, std::int64_t reach);

  [[nodiscard]] char* data() const { return start.get(); }

  std::unique_ptr<char, decltype(&std::free)> start;
  std::int64_t room;
  LoanPool* home = nullptr;
  std::size_t size_class = 0;
  bool is_lent = false;

  BufferShape latest;        ///< The message that it held last, or is about to hold.
  std::int64_t touched = 0;  ///< How many of that message's bytes have been written or read since.
  bool awaits_touch = false;
};

/// One thread's memory for lending, made in advance for the most loans that are open at once.
class LoanPool {
 public:
  explicit LoanPool(const BufferNeeds& needs);

  /// What lend() will give for this shape.
  MessageMemory& next_for(const BufferShape& shape);
  MessageMemory& lend(const BufferShape& shape);
  void take_back(MessageMemory& memory);
  /// The only function that is for other threads than the owner.
  void send_back(MessageMemory& memory);

 private:
  struct Class {
    std::vector<MessageMemory*> spare;
    std::int64_t room = 0;
    std::int64_t reach = 0;
  };
  void add(std::size_t size_class, std::int64_t room, std::int64_t reach);

  std::deque<MessageMemory> all_;
  std::vector<Class> classes_;
  std::int64_t unplanned_reach_;
  std::mutex mutex_;
  std::vector<MessageMemory*> sent_back_;
};

/// The shape with its gaps narrowed, if that is what it takes to fit.
BufferShape fitted(BufferShape shape, std::int64_t room);

/// Adds to the process's buffer for MPI_Bsend. Call it before any message is sent.
void attach_send_buffer(const BufferNeeds& needs);

}  // namespace tracefold::replay
