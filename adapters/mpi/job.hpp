#pragma once

#include <mpi.h>

#include <atomic>
#include <string>

#include "adapters/mpi/communicator_table.hpp"
#include "adapters/mpi/mpi_team.hpp"
#include "adapters/mpi/request_table.hpp"
#include "adapters/mpi/turns.hpp"
#include "runtime/hooks/mpi_host.hpp"

namespace tracefold::mpi {

struct WindowInfo {
  std::int64_t id = op::kNoComm;
  bool is_allocated = false;
  std::int64_t access_group = op::kNoComm;
  std::int64_t exposure_group = op::kNoComm;
  std::uint32_t collectives = 0;
};

struct FileInfo {
  std::int64_t id = op::kNoComm;
  bool is_deleted_on_close = false;
  PendingRequest split_access;  ///< A file has at most one that has begun and not ended.
  std::uint32_t collectives = 0;
};

/// For example "Open MPI v4.1.4" or "MPICH Version: 4.0.2". MPI need not have started.
std::string library_name();

/// The adapter's state while MPI is recorded. A process has at most one in its life.
class Job {
 public:
  /// Collective, right after MPI_Init. MPI_Finalize then finishes the job.
  static void start_with_world(MpiHost& host);
  /// Collective, for a program with sessions: `everybody` has all its ranks in their order.
  static void start(MpiHost& host, MPI_Comm everybody, bool has_threads);
  /// Collective. Does nothing to a job that waits for MPI_Finalize.
  static void finish_with_sessions();
  /// Null before and after, and if nothing is recorded.
  static Job* current() { return current_job.load(std::memory_order_acquire); }
  static bool has_been_started() { return was_started; }
  /// True on rank 0, once the results are written.
  static bool was_finished_by_root() { return root_has_finished; }

  CommunicatorTable communicators;
  RequestTable requests;
  HandleMap<MPI_Win, WindowInfo> windows;
  HandleMap<MPI_File, FileInfo> files;
  Turns turns;

 private:
  Job(MpiHost& host, MpiTeam team, bool has_threads);
  void finish();

  static inline std::atomic<Job*> current_job = nullptr;
  static inline std::atomic<bool> was_started = false;
  static inline std::atomic<bool> root_has_finished = false;
  MpiHost& host_;
  MpiTeam team_;
  bool ends_with_world_ = false;
};

}  // namespace tracefold::mpi
