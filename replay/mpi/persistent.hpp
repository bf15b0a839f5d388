#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

struct PersistentRequest {
  MPI_Request handle = MPI_REQUEST_NULL;
  Buffers::Loan memory;
  // What a receive is set up for now.
  MPI_Comm comm = MPI_COMM_NULL;
  int peer = 0;
  int tag = 0;
  std::int64_t receives_on = op::kNoComm;
};

/// By recorded handle.
using PersistentRequests = std::map<std::int64_t, PersistentRequest>;

}  // namespace tracefold::replay
