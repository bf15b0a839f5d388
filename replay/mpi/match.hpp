// What ordinary and persistent messages have in common.
#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

using StartingSend = int(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);
using StartingReceive = int(void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

struct Match {
  MPI_Comm comm;
  int peer;
  int tag;
  bool is_cancelled = false;
};

inline Match match_for(Stage& stage, const op::ReceiveStart& posted) {
  const auto outcome =
      stage.outcome(posted.request, posted.peer == op::kAnyPeer || posted.tag == op::kAnyTag);
  if (!outcome) return {stage.comm(posted.comm), mpi_rank(posted.peer), mpi_tag(posted.tag)};
  if (outcome->cancelled) return {stage.quiet_comm, 0, 0, true};
  return {stage.comm(posted.comm), mpi_rank(outcome->peer), mpi_tag(outcome->tag)};
}

}  // namespace tracefold::replay
