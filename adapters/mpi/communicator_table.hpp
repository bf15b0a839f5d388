#pragma once

#include <mpi.h>

#include <map>
#include <tuple>
#include <vector>

#include "adapters/mpi/handles.hpp"
#include "model/definitions.hpp"
#include "model/flat_map.hpp"
#include "model/operations.hpp"

namespace tracefold::mpi {

struct CommInfo {
  std::int64_t id = op::kNoComm;  ///< Also if it has members outside this job.
  int rank = 0;
  int size = 0;
  int peers = 0;  ///< The remote size of an intercommunicator.
  bool is_inter = false;

  [[nodiscard]] bool is_known() const { return id != op::kNoComm; }
};

/// Gives each lifetime of a communicator an id and a definition, without any communication.
class CommunicatorTable {
 public:
  explicit CommunicatorTable(bool threads_share_it);

  /// Defines a communicator that was made out of sight when it is first used.
  CommInfo find(MPI_Comm comm) { return comm == MPI_COMM_WORLD ? world_ : find_other(comm); }

  std::int64_t id_if_known(MPI_Comm comm);
  CommInfo add(MPI_Comm comm, const CommInfo& parent);
  /// Defines a copy of `parent` that may not have a usable handle yet.
  CommInfo define_copy(const CommInfo& parent);
  void attach(MPI_Comm comm, const CommInfo& info);

  /// For the end, when no other thread is in MPI.
  [[nodiscard]] const std::vector<Communicator>& definitions() const { return definitions_; }

 private:
  CommInfo find_other(MPI_Comm comm);
  std::int64_t define(Communicator communicator);
  static int forget(MPI_Comm comm, int keyval, void* value, void* table);

  TableMutex mutex_;
  CommInfo world_;
  int keyval_ = MPI_KEYVAL_INVALID;
  FlatMap<std::uint64_t, CommInfo> by_handle_;
  std::vector<Communicator> definitions_;
  std::map<std::tuple<CommId, RankList, RankList>, std::uint32_t> lifetimes_;
};

}  // namespace tracefold::mpi
