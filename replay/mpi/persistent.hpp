#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

struct PersistentRequest {
  LiveRequest live;  ///< Without a handle for a collective that is not replayed.
  std::int64_t latest_start = op::kNoRequest;
  bool has_partitions = false;  ///< A stand-in for a partitioned message has none.
  // What an ordinary receive is set up for now.
  MPI_Comm comm = MPI_COMM_NULL;
  int peer = 0;
  int tag = 0;
  std::int64_t receives_on = op::kNoComm;
  bool keeps_comm = false;  ///< The program has freed that.
  BufferShape shape;
};

/// By recorded handle.
using PersistentRequests = std::map<std::int64_t, PersistentRequest>;

/// A receive outlives its communicator, but setting it up for another sender needs that. Returns whether any
/// does, and so has taken it over.
bool leave_to_receives(Stage& stage, std::int64_t comm);
/// For a request that is no longer among the others.
void release_comm_of(Stage& stage, const PersistentRequest& released);

}  // namespace tracefold::replay
