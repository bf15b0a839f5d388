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
  Payload payload(const BufferShape& shape) {
    if (!shape.has_gaps() && shape.bytes <= INT32_MAX) [[likely]] {
      return {static_cast<int>(shape.bytes), MPI_BYTE};
    }
    return {1, type_for(shape)};
  }

 private:
  MPI_Datatype type_for(const BufferShape& shape);

  using Types = std::map<std::array<std::int64_t, 3>, MPI_Datatype>;
  Types recent_;
  Types older_;  ///< Freed when `recent_` is full, unless they are asked for before.
};

}  // namespace tracefold::replay
