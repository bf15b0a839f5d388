#pragma once

#include <mpi.h>

#include "adapters/mpi/communicator_table.hpp"
#include "adapters/mpi/mpi_team.hpp"
#include "adapters/mpi/request_table.hpp"
#include "runtime/mpi_host.hpp"

namespace tracefold::mpi {

/// The adapter's state from MPI_Init to MPI_Finalize.
class Job {
 public:
  /// Collective, right after MPI has started.
  static void start(MpiHost& host);
  /// Null outside that time, and if nothing is recorded.
  static Job* current() { return current_job; }

  CommunicatorTable communicators;
  RequestTable requests;

 private:
  Job(MpiHost& host, MpiTeam team, bool has_threads);
  static int finish(MPI_Comm comm, int keyval, void* value, void* job);

  static inline Job* current_job = nullptr;
  MpiHost& host_;
  MpiTeam team_;
};

}  // namespace tracefold::mpi
