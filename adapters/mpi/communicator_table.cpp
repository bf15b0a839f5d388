#include "adapters/mpi/communicator_table.hpp"

#include <algorithm>
#include <numeric>

#include "adapters/mpi/core_link.hpp"

namespace tracefold::mpi {
namespace {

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
  grid.reserve(sizes.size());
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

std::size_t CommunicatorTable::Hash::operator()(const RankList& ranks) const {
  std::uint64_t hash = 1;
  for (const RankList::Run& run : ranks.runs()) {
    for (const std::int64_t part : {run.first, run.stride, run.count})
      hash = mix_hash(hash, static_cast<std::uint64_t>(part));
  }
  return hash;
}

std::size_t CommunicatorTable::Hash::operator()(const Origin& origin) const {
  const auto& [kind, parent, tag, members, other_members] = origin;
  const std::uint64_t hash = mix_hash(mix_hash((*this)(members), parent), tag);
  return mix_hash(mix_hash(hash, static_cast<std::uint64_t>(kind)), (*this)(other_members));
}

CommunicatorTable::CommunicatorTable(MPI_Comm everybody, bool threads_share_it)
    : everybody_{everybody},
      world_{shape_of(everybody)},
      by_handle_{threads_share_it},
      mutex_{threads_share_it} {
  world_.id = define({.members = RankList::range(0, world_.size)});
  world_.collectives = new_count();
  by_handle_.put(MPI_COMM_SELF, {.id = define({}), .size = 1, .peers = 1});
  const auto on_delete = [](MPI_Comm comm, int, void*, void* table) {
    static_cast<CommunicatorTable*>(table)->cache_.drop(comm);
    static_cast<CommunicatorTable*>(table)->by_handle_.take_if(
        comm, [](const CommInfo& info) { return !info.is_being_freed; });
    return int{MPI_SUCCESS};
  };
  PMPI_Comm_create_keyval(never_copy_attribute, on_delete, &keyval_, this);
}

/// Empty if any member is outside this job.
RankList CommunicatorTable::world_ranks(MPI_Group group) const {
  int size = 0;
  PMPI_Group_size(group, &size);
  if (size == 0) return {};
  std::vector<int> own(static_cast<std::size_t>(size));
  std::iota(own.begin(), own.end(), 0);
  std::vector<int> translated(own.size());
  MPI_Group world = MPI_GROUP_NULL;
  PMPI_Comm_group(everybody_, &world);
  PMPI_Group_translate_ranks(group, size, own.data(), world, translated.data());
  PMPI_Group_free(&world);
  return std::ranges::count(translated, MPI_UNDEFINED) > 0 ? RankList{} : RankList{translated};
}

RankList CommunicatorTable::world_ranks(int (*get_group)(MPI_Comm, MPI_Group*), MPI_Comm comm) const {
  MPI_Group group = MPI_GROUP_NULL;
  get_group(comm, &group);
  RankList ranks = world_ranks(group);
  PMPI_Group_free(&group);
  return ranks;
}

CommInfo CommunicatorTable::find_known(MPI_Comm comm) noexcept {
  return by_handle_.find(comm).value_or(CommInfo{});
}

CommInfo CommunicatorTable::find_other(MPI_Comm comm) {
  const std::optional<CommInfo> known = by_handle_.find(comm);
  if (!known) return add(comm, {}, 0, false);
  // Only those that are in use get a slot.
  if (known->is_known() && !known->is_being_freed) cache_.offer(comm, *known);
  return *known;
}

void CommunicatorTable::remember(MPI_Comm comm, const CommInfo& info) {
  cache_.drop(comm);
  by_handle_.put(comm, info);
}

CommInfo CommunicatorTable::begin_freeing(MPI_Comm comm) {
  const CommInfo info = find(comm);
  by_handle_.with(comm, [](CommInfo& known) { known.is_being_freed = true; });
  cache_.drop(comm);
  return info;
}

/// By now another thread may have been given the handle.
void CommunicatorTable::forget(MPI_Comm comm, const CommInfo& freed) {
  by_handle_.take_if(comm, [&freed](const CommInfo& info) { return info.id == freed.id; });
}

std::int64_t CommunicatorTable::define(Communicator communicator) {
  const std::scoped_lock lock{mutex_};
  communicator.sequence = lifetimes_[{communicator.kind, communicator.parent, communicator.tag,
                                      communicator.members, communicator.other_members}]++;
  return append(std::move(communicator));
}

/// The caller holds the lock, so the journal gets them in order.
std::int64_t CommunicatorTable::append(Communicator communicator) {
  CoreLink::host().note_communicator(definitions_.emplace_back(std::move(communicator)));
  return static_cast<std::int64_t>(definitions_.size() - 1);
}

std::uint32_t* CommunicatorTable::new_count() {
  const std::scoped_lock lock{mutex_};
  return &counts_.emplace_back();
}

CommInfo CommunicatorTable::add(MPI_Comm comm, const CommInfo& parent, std::uint32_t tag, bool is_new) {
  if (comm == MPI_COMM_NULL) return {};
  CommInfo info = shape_of(comm);
  Communicator communicator{.parent = parent.is_known() ? static_cast<CommId>(parent.id) : kNone,
                            .members = world_ranks(PMPI_Comm_group, comm),
                            .tag = tag};
  if (info.is_inter) {
    // Each side sees the groups the other way round.
    communicator.other_members = world_ranks(PMPI_Comm_remote_group, comm);
    if (communicator.other_members < communicator.members)
      std::swap(communicator.members, communicator.other_members);
  } else {
    communicator.grid = grid_of(comm);
  }
  if (!communicator.members.empty()) info.id = define(std::move(communicator));
  if (info.is_known() && is_new) info.collectives = new_count();
  watch(comm);
  remember(comm, info);
  return info;
}

CommInfo CommunicatorTable::add_copy(MPI_Comm copy, const CommInfo& parent) {
  CommInfo info = parent;
  info.is_being_freed = false;
  info.id = define_copy(parent, Communicator::Kind::Plain);
  info.collectives = info.is_known() ? new_count() : nullptr;
  remember(copy, info);
  return info;
}

std::int64_t CommunicatorTable::define_copy(const CommInfo& parent, Communicator::Kind kind,
                                            std::string name) {
  if (!parent.is_known()) return op::kNoComm;
  Communicator copy;
  {
    const std::scoped_lock lock{mutex_};
    copy = definitions_[static_cast<std::size_t>(parent.id)];
  }
  if (parent.id == kSelfComm) copy.members = RankList::range(world_.rank, 1);
  if (kind != Communicator::Kind::Plain) copy.grid.clear();
  copy.parent = static_cast<CommId>(parent.id);
  copy.kind = kind;
  copy.tag = 0;
  copy.name = std::move(name);
  return define(std::move(copy));
}

/// A group is nothing but its members, so equal ones share a definition.
std::int64_t CommunicatorTable::define_group(MPI_Group group) {
  const RankList members = world_ranks(group);
  const std::scoped_lock lock{mutex_};
  const auto [entry, is_new] = groups_.try_emplace(members, static_cast<std::int64_t>(definitions_.size()));
  if (is_new) append({.members = members, .kind = Communicator::Kind::Group});
  return entry->second;
}

}  // namespace tracefold::mpi
