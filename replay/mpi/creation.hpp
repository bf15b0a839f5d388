// Colours, keys and groups are not recorded: a communicator's definition gives arguments with the same
// result.
#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

/// One call that makes a communicator.
struct Creation {
  Stage& stage;
  const RecordedCall& call;
  op::CommCreate recorded;
  MPI_Comm parent;

  [[nodiscard]] bool is_member() const { return recorded.created != op::kNoComm; }
  [[nodiscard]] const Communicator& definition() const { return stage.definition(recorded.created); }
  [[nodiscard]] int colour() const {
    return is_member() ? static_cast<int>(recorded.created) : MPI_UNDEFINED;
  }
  [[nodiscard]] int key() const {
    return is_member() ? static_cast<int>(membership_in(definition(), stage.world_rank).rank) : 0;
  }

  /// The recorded members in their order, out of any tool's sight.
  void split_unseen(MPI_Comm* made) const { stage.make(PMPI_Comm_split, parent, colour(), key(), made); }

  /// Collective over the parent.
  [[nodiscard]] bool holds_for_any_rank(bool condition) const {
    int any = condition ? 1 : 0;
    stage.make(PMPI_Allreduce, MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, parent);
    return any != 0;
  }

  /// For calls in which the library chooses members or order. If it has chosen otherwise this time, `made`
  /// becomes a plain communicator of the recorded ones, and this returns true on those.
  bool correct(MPI_Comm* made) const {
    int rank = 0;
    int size = 0;
    if (*made != MPI_COMM_NULL) {
      PMPI_Comm_rank(*made, &rank);
      PMPI_Comm_size(*made, &size);
    }
    if (!holds_for_any_rank(rank != key() || size != (is_member() ? definition().members.size() : 0)))
      return false;
    if (*made != MPI_COMM_NULL) stage.make(PMPI_Comm_free, made);
    split_unseen(made);
    return is_member();
  }
};

inline Handler creating(void (*create)(const Creation&, MPI_Comm*)) {
  return on<op::CommCreate>([create](Stage& stage, const op::CommCreate& recorded, const RecordedCall& call) {
    MPI_Comm made = MPI_COMM_NULL;
    create({stage, call, recorded, recorded.comm == op::kNoComm ? MPI_COMM_NULL : stage.comm(recorded.comm)},
           &made);
    if (recorded.created != op::kNoComm) stage.comm_slot(recorded.created).handle = made;
  });
}

}  // namespace tracefold::replay
