#include "adapters/mpi/communicator_table.hpp"

#include <algorithm>
#include <numeric>

namespace tracefold::mpi {
namespace {

/// Empty if any member is outside this job.
RankList world_ranks(int (*get_group)(MPI_Comm, MPI_Group*), MPI_Comm comm, int size) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  get_group(comm, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  std::vector<int> own(static_cast<std::size_t>(size));
  std::iota(own.begin(), own.end(), 0);
  std::vector<int> translated(own.size());
  PMPI_Group_translate_ranks(group, size, own.data(), world, translated.data());
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  return std::ranges::count(translated, MPI_UNDEFINED) > 0 ? RankList{} : RankList{translated};
}

std::vector<CartesianDimension> grid_of(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  int count = 0;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) PMPI_Cartdim_get(comm, &count);
  if (count == 0) return {};
  std::vector<int> sizes(static_cast<std::size_t>(count));
  std::vector<int> periodic(sizes.size());
  std::vector<int> coordinates(sizes.size());
  PMPI_Cart_get(comm, count, sizes.data(), periodic.data(), coordinates.data());
  std::vector<CartesianDimension> grid;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    grid.push_back({static_cast<std::uint32_t>(sizes[axis]), periodic[axis] != 0});
  return grid;
}

CommInfo shape_of(MPI_Comm comm) {
  CommInfo info;
  int is_inter = 0;
  PMPI_Comm_rank(comm, &info.rank);
  PMPI_Comm_size(comm, &info.size);
  PMPI_Comm_test_inter(comm, &is_inter);
  info.is_inter = is_inter != 0;
  info.peers = info.size;
  if (info.is_inter) PMPI_Comm_remote_size(comm, &info.peers);
  return info;
}

}  // namespace

CommunicatorTable::CommunicatorTable(bool threads_share_it)
    : mutex_{threads_share_it}, world_{shape_of(MPI_COMM_WORLD)} {
  world_.id = define({kNone, 0, RankList::range(0, world_.size), {}, {}});
  CommInfo self = shape_of(MPI_COMM_SELF);
  self.id = define({});
  by_handle_.find_or_add(key_of(MPI_COMM_SELF), [&] { return self; });
  // An attribute tells when a handle is about to be reused, however its communicator was freed.
  PMPI_Comm_create_keyval(never_copy_attribute, forget, &keyval_, this);
}

int CommunicatorTable::forget(MPI_Comm comm, int /*keyval*/, void* /*value*/, void* table) {
  auto& self = *static_cast<CommunicatorTable*>(table);
  const std::scoped_lock lock{self.mutex_};
  self.by_handle_.erase(key_of(comm));
  return MPI_SUCCESS;
}

CommInfo CommunicatorTable::find_other(MPI_Comm comm) {
  {
    const std::scoped_lock lock{mutex_};
    if (const CommInfo* known = by_handle_.find(key_of(comm))) return *known;
  }
  return add(comm, {});
}

std::int64_t CommunicatorTable::id_if_known(MPI_Comm comm) {
  const std::scoped_lock lock{mutex_};
  const CommInfo* known = by_handle_.find(key_of(comm));
  return known == nullptr ? op::kNoComm : known->id;
}

std::int64_t CommunicatorTable::define(Communicator communicator) {
  const std::scoped_lock lock{mutex_};
  communicator.sequence =
      lifetimes_[{communicator.parent, communicator.members, communicator.other_members}]++;
  definitions_.push_back(std::move(communicator));
  return static_cast<std::int64_t>(definitions_.size() - 1);
}

CommInfo CommunicatorTable::add(MPI_Comm comm, const CommInfo& parent) {
  if (comm == MPI_COMM_NULL) return {};
  CommInfo info = shape_of(comm);
  Communicator communicator;
  communicator.members = world_ranks(PMPI_Comm_group, comm, info.size);
  if (info.is_inter) {
    // The two sides have different parents, and each sees the groups the other way round.
    communicator.other_members = world_ranks(PMPI_Comm_remote_group, comm, info.peers);
    if (communicator.other_members < communicator.members)
      std::swap(communicator.members, communicator.other_members);
  } else {
    communicator.parent = parent.is_known() ? static_cast<CommId>(parent.id) : kNone;
    communicator.grid = grid_of(comm);
  }
  if (!communicator.members.empty()) info.id = define(std::move(communicator));
  attach(comm, info);
  return info;
}

CommInfo CommunicatorTable::define_copy(const CommInfo& parent) {
  if (!parent.is_known()) return parent;
  Communicator copy;
  {
    const std::scoped_lock lock{mutex_};
    copy = definitions_[static_cast<std::size_t>(parent.id)];
  }
  if (parent.id == kSelfComm) copy.members = RankList::range(world_.rank, 1);
  copy.parent = static_cast<CommId>(parent.id);
  CommInfo info = parent;
  info.id = define(std::move(copy));
  return info;
}

void CommunicatorTable::attach(MPI_Comm comm, const CommInfo& info) {
  PMPI_Comm_set_attr(comm, keyval_, nullptr);
  const std::scoped_lock lock{mutex_};
  by_handle_.find_or_add(key_of(comm), [] { return CommInfo{}; }) = info;
}

}  // namespace tracefold::mpi
