#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "replay/buffer_needs.hpp"

namespace tracefold::replay {

class LoanPool;

/// Zeroed memory for one message at a time.
struct MessageMemory {
  /// Only the first `reach` bytes get pages now. The rest costs nothing unless it is used.
  MessageMemory(std::int64_t its_room, std::int64_t reach);
  /// A column of that matrix.
  MessageMemory(const MessageMemory& matrix, std::int64_t offset);

  [[nodiscard]] char* data() const { return start.get(); }
  /// Gives pages to the first `reach` bytes.
  void make_ready(std::int64_t reach);

  std::shared_ptr<char> start;
  std::int64_t room;
  std::int64_t ready = 0;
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
  /// The widest element, up to 8 bytes, of which all that arrives in this memory is a whole number.
  [[nodiscard]] std::int64_t unit_of(const MessageMemory& memory) const {
    return classes_[memory.size_class].unit;
  }
  void take_back(MessageMemory& memory);
  /// The only function that is for other threads than the owner.
  void send_back(MessageMemory& memory);

 private:
  struct Class {
    std::vector<MessageMemory*> spare;
    std::int64_t room = 0;
    std::int64_t reach = 0;
    std::int64_t unit = 1;
  };
  struct Matrix {
    MessageMemory memory;
    std::int64_t next_column = 0;
  };
  using Matrices = std::map<std::array<std::int64_t, 2>, Matrix>;  ///< By block and stride.

  void add(std::size_t size_class, MessageMemory memory);
  void add_columns(std::size_t size_class, const BufferNeeds::Loans& loans, Matrices& matrices);

  std::deque<MessageMemory> all_;
  std::vector<Class> classes_;
  std::mutex mutex_;
  std::vector<MessageMemory*> sent_back_;
};

/// The shape with its gaps narrowed, if that is what it takes to fit.
BufferShape fitted(BufferShape shape, std::int64_t room);

/// Adds to the process's buffer for MPI_Bsend. Call it before any message is sent.
void attach_send_buffer(const BufferNeeds& needs);

}  // namespace tracefold::replay
