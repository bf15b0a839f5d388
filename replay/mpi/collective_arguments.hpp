// Data moves as bytes. A reduction adds up numbers of the recorded element's width, whatever its operator
// was.
#pragma once

#include <span>

#include "replay/mpi/stage.hpp"
#include "replay/mpi/topologies.hpp"

namespace tracefold::replay {

/// The arguments of one collective call, worked out from its record.
class CollectiveArguments {
 public:
  enum class Form : std::uint8_t { Blocking, Starting, Persistent };

  /// `sizes` are its recorded arrays. `neighbours` is null unless it is a neighbourhood collective. What the
  /// arguments point to is put in `storage`, whose memory the caller gives back.
  CollectiveArguments(Stage& stage, const op::Collective& recorded, std::span<const std::int64_t> sizes,
                      const Neighbours* neighbours, Form form, LiveRequest& storage);

  MPI_Comm comm;
  int root;
  void* in;
  void* out;
  const void* source = nullptr;  ///< `out`, or MPI_IN_PLACE.
  void* target = nullptr;        ///< `in`, or MPI_IN_PLACE.
  Payload sent;
  Payload received;
  int elements = 0;
  MPI_Datatype element = MPI_UNSIGNED_CHAR;

  struct Arrays {
    const int* counts = nullptr;
    const int* offsets = nullptr;
    const MPI_Aint* wide_offsets = nullptr;
    std::int64_t bytes = 0;
  };
  // Where a call has only one array, both sides point to it.
  Arrays outs;
  Arrays ins;
  const MPI_Datatype* types = nullptr;

 private:
  void choose_element(const op::Collective& recorded);
  void lay_out(const op::Collective& recorded, std::span<const std::int64_t> sizes,
               const Neighbours* neighbours, LiveRequest& storage);
  void borrow_memory(Stage& stage, const op::Collective& recorded, const Neighbours* neighbours,
                     bool for_both_sides, LiveRequest& storage);

  std::int64_t unit_ = 1;
};

}  // namespace tracefold::replay
