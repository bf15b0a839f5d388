#pragma once

#include <mpi.h>

#include <deque>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "adapters/mpi/handles.hpp"
#include "model/definitions.hpp"
#include "model/operations.hpp"

namespace tracefold::mpi {

struct CommInfo {
  std::int64_t id = op::kNoComm;  ///< Also if it has members outside this job.
  int rank = 0;
  int size = 0;
  int peers = 0;  ///< The remote size of an intercommunicator.
  bool is_inter = false;
  bool is_being_freed = false;
  /// How many this process has started. Null if it was made out of sight, so that the first may be missed.
  std::uint32_t* collectives = nullptr;

  [[nodiscard]] bool is_known() const { return id != op::kNoComm; }
};

/// Gives each lifetime of a communicator, window or file an id and a definition, without any communication.
class CommunicatorTable {
 public:
  /// `everybody` has the job's ranks in their order, and outlives this.
  CommunicatorTable(MPI_Comm everybody, bool threads_share_it);

  /// Defines a communicator that was made out of sight when it is first used.
  CommInfo find(MPI_Comm comm) {
    const CommInfo* known = find_quickly(comm);
    return known != nullptr ? *known : find_other(comm);
  }
  /// Null for one that reaches beyond this job, and for some others.
  [[nodiscard]] const CommInfo* find_quickly(MPI_Comm comm) const {
    return comm == MPI_COMM_WORLD ? &world_ : cache_.find(comm);
  }
  /// Asks MPI nothing, so the handle may be invalid.
  CommInfo find_known(MPI_Comm comm) noexcept;

  CommInfo add(MPI_Comm comm, const CommInfo& parent, std::uint32_t tag = 0, bool is_new = true);
  /// Asks MPI nothing about `copy`, which need not be usable yet.
  CommInfo add_copy(MPI_Comm copy, const CommInfo& parent);
  /// Forgets a usable communicator even if it is freed out of sight, since its handle will be reused.
  void watch(MPI_Comm comm) const { PMPI_Comm_set_attr(comm, keyval_, nullptr); }
  /// Before and after the call that frees it, whose callbacks may still use it.
  CommInfo begin_freeing(MPI_Comm comm);
  void forget(MPI_Comm comm, const CommInfo& freed);

  // These return the id.
  std::int64_t define_copy(const CommInfo& parent, Communicator::Kind kind, std::string name = {});
  std::int64_t define_group(MPI_Group group);

  /// For the end, when no other thread is in MPI.
  [[nodiscard]] const std::vector<Communicator>& definitions() const { return definitions_; }

 private:
  /// Kind, parent, tag and both groups.
  using Origin = std::tuple<Communicator::Kind, CommId, std::uint32_t, RankList, RankList>;
  struct Hash {
    std::size_t operator()(const RankList& ranks) const;
    std::size_t operator()(const Origin& origin) const;
  };

  void remember(MPI_Comm comm, const CommInfo& info);
  CommInfo find_other(MPI_Comm comm);
  std::int64_t define(Communicator communicator);
  std::int64_t append(Communicator communicator);
  std::uint32_t* new_count();
  [[nodiscard]] RankList world_ranks(MPI_Group group) const;
  [[nodiscard]] RankList world_ranks(int (*get_group)(MPI_Comm, MPI_Group*), MPI_Comm comm) const;

  MPI_Comm everybody_;
  int keyval_ = MPI_KEYVAL_INVALID;
  CommInfo world_;
  HandleMap<MPI_Comm, CommInfo> by_handle_;
  HandleCache<MPI_Comm, CommInfo> cache_;
  TableMutex mutex_;
  std::vector<Communicator> definitions_;
  std::deque<std::uint32_t> counts_;
  std::unordered_map<Origin, std::uint32_t, Hash> lifetimes_;
  std::unordered_map<RankList, std::int64_t, Hash> groups_;
};

}  // namespace tracefold::mpi
