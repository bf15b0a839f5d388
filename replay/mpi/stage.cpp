#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

MPI_Group group_of(const RankList& world_ranks) {
  const std::vector<int> members = world_ranks.to_vector();
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_incl(world, static_cast<int>(members.size()), members.data(), &group);
  PMPI_Group_free(&world);
  return group;
}

void prepare_for_create_group(MPI_Comm parent) {
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Comm_group(parent, &group);
  PMPI_Group_free(&group);
}

Stage::Stage(const tfold::Reader& file, const Plan& its_plan, const Options& chosen, int rank)
    : definitions{file.definitions()},
      plan{its_plan},
      options{chosen},
      world_rank{rank},
      buffers{plan.buffers},
      outcomes_{file, plan.location} {
  comms_[kWorldComm].handle = MPI_COMM_WORLD;
  comms_[kSelfComm].handle = MPI_COMM_SELF;
  PMPI_Comm_dup(MPI_COMM_WORLD, &private_world);
  prepare_for_create_group(private_world);
  PMPI_Comm_dup(MPI_COMM_SELF, &quiet_comm);
  PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, 0, quiet_comm, &never_done);
}

void Stage::complete_copies_of(std::int64_t parent) {
  while (const auto copy = unfinished_copies.extract(parent)) {
    if (comms_.contains(copy.mapped())) comm(copy.mapped());
  }
}

void Stage::close() {
  while (!unfinished_copies.empty()) complete_copies_of(unfinished_copies.begin()->first);
  PMPI_Waitall(static_cast<int>(empty_requests.size()), empty_requests.data(), MPI_STATUSES_IGNORE);
  PMPI_Cancel(&never_done);
  PMPI_Wait(&never_done, MPI_STATUS_IGNORE);
  PMPI_Comm_free(&quiet_comm);
  PMPI_Comm_free(&private_world);
}

MPI_Comm Stage::comm(std::int64_t id) {
  if (id == kWorldComm) return MPI_COMM_WORLD;
  LiveComm& live = comms_[id];
  if (live.pending != MPI_REQUEST_NULL) PMPI_Wait(&live.pending, MPI_STATUS_IGNORE);
  if (live.handle != MPI_COMM_NULL) return live.handle;

  // It was made by a call that has no counterpart here. Its members meet when each first needs it.
  const Communicator& unseen = definition(id);
  const bool in_first = unseen.members.contains(world_rank);
  MPI_Group group = group_of(in_first ? unseen.members : unseen.other_members);
  PMPI_Comm_create_group(private_world, group, 0, &live.handle);
  PMPI_Group_free(&group);
  if (unseen.is_inter()) {
    MPI_Comm side = live.handle;
    PMPI_Intercomm_create(side, 0, private_world,
                          static_cast<int>((in_first ? unseen.other_members : unseen.members).front()), 1,
                          &live.handle);
    PMPI_Comm_free(&side);
  }
  return live.handle;
}

void Stage::add_request(std::int64_t id, LiveRequest request) {
  if (id != op::kNoRequest) {
    requests_.find_or_add(static_cast<std::uint64_t>(id), [&request] { return std::move(request); });
    return;
  }
  constexpr std::size_t kMostEmptyRequests = 1024;
  buffers.take_back(request.memory);
  if (empty_requests.size() < kMostEmptyRequests) {
    empty_requests.push_back(request.handle);
  } else {
    PMPI_Wait(&request.handle, MPI_STATUS_IGNORE);
  }
}

LiveRequest& Stage::request(std::int64_t id) {
  LiveRequest* found = requests_.find(static_cast<std::uint64_t>(id));
  if (found == nullptr) throw Error{"the trace completes a request that it never started"};
  return *found;
}

void Stage::retire_request(std::int64_t id) {
  buffers.take_back(request(id).memory);
  requests_.erase(static_cast<std::uint64_t>(id));
}

std::optional<Outcomes::Outcome> Stage::outcome(std::int64_t id, bool has_wildcard) {
  return id != op::kNoRequest && (has_wildcard || plan.has_cancellations) ? outcomes_.take(id) : std::nullopt;
}

}  // namespace tracefold::replay
