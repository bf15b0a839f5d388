#pragma once

#include <mpi.h>

#include <array>
#include <map>

#include "replay/buffer_needs.hpp"

namespace tracefold::replay {

/// A count and a type for a number of bytes.
struct Payload {
  int count;
  MPI_Datatype type;
};

/// Datatypes for messages with gaps, and for those beyond the range of an int.
class MessageTypes {
 public:
  /// The type lasts until some hundreds of others have been asked for. A request that uses it keeps it alive.
  /// Its elements are at most `unit` bytes wide: MPICH copies wide ones faster, but cannot receive part of
  /// one.
  Payload payload(const BufferShape& shape, std::int64_t unit = 1) {
    if (!shape.has_gaps() && shape.bytes <= INT32_MAX) [[likely]] {
      return {static_cast<int>(shape.bytes), MPI_BYTE};
    }
    return {1, type_for(shape, unit)};
  }

 private:
  MPI_Datatype type_for(const BufferShape& shape, std::int64_t unit);

  using Types = std::map<std::array<std::int64_t, 4>, MPI_Datatype>;
  struct Cache {
    Types recent;
    Types older;  ///< Freed when `recent` is full, unless they are asked for before.
  };
  static Cache* make_cache();

  Cache* cache_ = nullptr;  ///< MPI_Finalize frees it.
};

}  // namespace tracefold::replay
