#pragma once

#include <mpi.h>

#include <cstdint>

namespace tracefold::mpi {

/// How the bytes of a datatype lie in memory: contiguous pieces, in the order in which they are sent.
struct TypePattern {
  std::int64_t pieces = 0;
  std::int64_t begin = 0;  ///< Of the first piece.
  std::int64_t end = 0;    ///< Of the last piece.
  /// The sum of the gaps between pieces, each cut down to what matters to a cache.
  double gaps = 0;
  /// The same if displacements are addresses, whose differences say nothing but "elsewhere".
  double gaps_between_addresses = 0;
  bool has_displacements = false;

  /// `count` copies, `step` bytes apart.
  [[nodiscard]] TypePattern repeated(std::int64_t count, std::int64_t step) const;
  /// Adds `next`, which lies at `displacement`.
  void append(const TypePattern& next, std::int64_t displacement);
};

/// Of one element. It follows the calls that made the type, so all libraries agree.
TypePattern pattern_of(MPI_Datatype type);

bool is_predefined(MPI_Datatype type);
std::int64_t extent_of(MPI_Datatype type);

}  // namespace tracefold::mpi
