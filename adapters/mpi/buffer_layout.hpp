// Whether a buffer has gaps, and what they are like. Each datatype is looked into once.
#pragma once

#include <array>
#include <atomic>

#include "adapters/mpi/handles.hpp"
#include "model/operations.hpp"

namespace tracefold::mpi {

class BufferLayouts {
 public:
  /// The block is 0 if there are no gaps.
  static op::Layout of(bool receives, const void* buffer, std::int64_t count, MPI_Datatype type) {
    if (count <= 0 || slot_for(type).load(std::memory_order_relaxed) == key_of(type)) [[likely]] {
      return {};
    }
    return look_up(receives, buffer, count, type);
  }

 private:
  static op::Layout look_up(bool receives, const void* buffer, std::int64_t count, MPI_Datatype type);
  static std::atomic<std::uint64_t>& slot_for(MPI_Datatype type) {
    return plain_types[(WordHash{}(key_of(type)) >> 40U) % plain_types.size()];
  }

  /// Predefined types without gaps. They are never freed, so this needs no lock.
  static inline std::array<std::atomic<std::uint64_t>, 256> plain_types{};
};

}  // namespace tracefold::mpi
