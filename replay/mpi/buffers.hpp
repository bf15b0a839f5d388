// Message memory for one thread of a replay. It holds zeros, which are safe in any reduction.
#pragma once

#include <mpi.h>

#include "replay/mpi/message_types.hpp"
#include "replay/mpi/toucher.hpp"

namespace tracefold::replay {

class Buffers {
 public:
  /// Needs no MPI.
  explicit Buffers(const BufferNeeds& needs);

  [[nodiscard]] void* outgoing() const { return outgoing_->data(); }
  /// For blocking calls.
  [[nodiscard]] void* incoming() const { return incoming_->data(); }
  /// Before each call, with the nanoseconds until it is due: touches memory as the program did while it
  /// computed.
  void prepare(const RecordedCall& call, std::int64_t spare_time);

  struct Loan {
    void* memory = nullptr;
    MessageMemory* source = nullptr;
  };
  /// Memory that one request has to itself.
  Loan lend(std::int64_t bytes);
  /// Also takes an empty loan, or one from another thread.
  void take_back(Loan loan) {
    if (loan.source != nullptr) take_back(*loan.source);
  }

  /// Beyond the range of an int, this takes a type of exactly that size.
  Payload payload(std::int64_t bytes) { return types_.payload({.bytes = bytes}); }

  /// How long a message needs its memory. One to or from nobody never does.
  enum class Hold : std::uint8_t { Never, ForCall, ForRequest, ForPersistentRequest };
  struct Message {
    void* memory;
    int count;
    MPI_Datatype type;
    Loan loan;  ///< To be taken back after the hold.
  };
  Message place(const BufferShape& shape, Hold hold);

 private:
  MessageMemory& borrow(const BufferShape& shape);
  void take_back(MessageMemory& memory);
  void write_ahead(const RecordedCall& call, std::int64_t deadline);
  void note_use_of_shared_memory(const RecordedCall& call);

  // Loans and the toucher point into these.
  std::unique_ptr<MessageMemory> outgoing_;
  std::unique_ptr<MessageMemory> incoming_;
  std::unique_ptr<LoanPool> pool_;
  MessageTypes types_;
  Toucher toucher_;
  std::int64_t longest_reach_;  ///< A guess for loans that were not planned, which may hold both directions.
  bool abandons_requests_;
  std::int64_t arriving_ = 0;  ///< The largest message that the current call receives.
  std::int64_t started_ = 0;   ///< The most that an unfinished request sends from `outgoing_`.
};

}  // namespace tracefold::replay
