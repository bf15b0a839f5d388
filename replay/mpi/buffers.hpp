// Message memory for a replay. It holds zeros, which are safe in any reduction.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

#include "replay/buffer_needs.hpp"

namespace tracefold::replay {

/// A count and a type for a number of bytes.
struct Payload {
  int count;
  MPI_Datatype type;
};

class Buffers {
 public:
  explicit Buffers(const BufferNeeds& needs);

  [[nodiscard]] void* outgoing() const { return outgoing_.get(); }
  /// For blocking calls.
  [[nodiscard]] void* incoming() const { return incoming_.get(); }
  /// Before each call, with the nanoseconds until it is due: touches memory as the program did while it
  /// computed.
  void prepare(const RecordedCall& call, std::int64_t spare_time);

  struct Loan {
    void* memory = nullptr;
    unsigned size_class = 0;
  };
  /// Memory that one request has to itself.
  Loan lend(std::int64_t bytes);
  void take_back(Loan loan);

  /// Beyond the range of an int, this takes a type of exactly that size.
  Payload payload(std::int64_t bytes);

 private:
  using Memory = std::unique_ptr<void, decltype(&std::free)>;
  static Memory allocate(std::int64_t bytes, std::int64_t touched);

  Memory outgoing_;
  Memory incoming_;
  std::vector<Memory> owned_;
  std::array<std::vector<void*>, 64> spare_;
  std::map<std::int64_t, MPI_Datatype> large_types_;
};

}  // namespace tracefold::replay
