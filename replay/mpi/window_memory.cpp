// What windows need before the start of a replay, and after its end.
#include <algorithm>
#include <numeric>

#include "replay/mpi/handlers.hpp"
#include "replay/mpi/windows.hpp"

namespace tracefold::replay {
namespace {

std::vector<int> starts_of(const std::vector<int>& counts) {
  std::vector<int> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

/// Only the origins know how large their accesses are, so they tell the targets.
std::map<std::int64_t, std::int64_t> exchange_needs(const Stage& stage) {
  std::vector<std::vector<std::int64_t>> by_target(stage.definitions.processes.size());
  std::vector<int> members;
  for (std::int64_t listed = op::kNoComm; const auto& [access, bytes] : stage.plan.storage.accesses) {
    const auto [window, peer] = access;
    if (std::exchange(listed, window) != window) members = stage.definition(window).members.to_vector();
    auto& pairs = by_target.at(static_cast<std::size_t>(members.at(static_cast<std::size_t>(peer))));
    pairs.insert(pairs.end(), {window, bytes});
  }
  std::vector<std::int64_t> out;
  std::vector<int> out_counts;
  for (const std::vector<std::int64_t>& pairs : by_target) {
    out.insert(out.end(), pairs.begin(), pairs.end());
    out_counts.push_back(static_cast<int>(pairs.size()));
  }
  std::vector<int> in_counts(out_counts.size());
  PMPI_Alltoall(out_counts.data(), 1, MPI_INT, in_counts.data(), 1, MPI_INT, stage.private_world);
  const std::vector<int> in_starts = starts_of(in_counts);
  std::vector<std::int64_t> in(static_cast<std::size_t>(in_starts.back()) + 1);
  PMPI_Alltoallv(out.data(), out_counts.data(), starts_of(out_counts).data(), MPI_INT64_T, in.data(),
                 in_counts.data(), in_starts.data(), MPI_INT64_T, stage.private_world);
  std::map<std::int64_t, std::int64_t> needed;
  for (std::size_t i = 0; i + 1 < in.size(); i += 2) needed[in[i]] = std::max(needed[in[i]], in[i + 1]);
  return needed;
}

MPI_Win own_window(const Stage& stage) {
  MPI_Win window = MPI_WIN_NULL;
  void* memory = nullptr;
  PMPI_Win_allocate(sizeof(double), 1, MPI_INFO_NULL, stage.quiet_comm, &memory, &window);
  return window;
}

void open_epoch_with_itself(int (*open)(MPI_Group, int, MPI_Win), MPI_Win window) {
  MPI_Group self = MPI_GROUP_NULL;
  PMPI_Comm_group(MPI_COMM_SELF, &self);
  open(self, 0, window);
  PMPI_Group_free(&self);
}

}  // namespace

bool shares_memory(MPI_Comm comm) {
  MPI_Comm node = MPI_COMM_NULL;
  int here = 0;
  int all = 0;
  PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  PMPI_Comm_size(node, &here);
  PMPI_Comm_size(comm, &all);
  PMPI_Comm_free(&node);
  return here == all;
}

void prepare_windows(Stage& stage) {
  const auto is_window = [](const Communicator& each) { return each.kind == Communicator::Kind::Window; };
  if (std::ranges::none_of(stage.definitions.communicators, is_window)) return;
  auto& windows = stage.shared<Windows>();
  windows.needed = exchange_needs(stage);
  windows.all_ranks_share_memory = shares_memory(stage.private_world);
  windows.outgoing = lend_touched(stage, stage.plan.storage.largest_access);
  windows.incoming = lend_touched(stage, stage.plan.storage.largest_access);
  windows.locked = own_window(stage);
  PMPI_Win_lock_all(0, windows.locked);
  if (!has_call(stage.definitions, "MPI_Win_test")) return;
  windows.exposed = own_window(stage);
  open_epoch_with_itself(PMPI_Win_post, windows.exposed);
}

void release_windows(Stage& stage) {
  auto& windows = stage.shared<Windows>();
  if (windows.exposed != MPI_WIN_NULL) {
    open_epoch_with_itself(PMPI_Win_start, windows.exposed);
    PMPI_Win_complete(windows.exposed);
    PMPI_Win_wait(windows.exposed);
    PMPI_Win_free(&windows.exposed);
  }
  if (windows.locked != MPI_WIN_NULL) {
    PMPI_Win_unlock_all(windows.locked);
    PMPI_Win_free(&windows.locked);
  }
}

}  // namespace tracefold::replay
