#include "replay/mpi/stage.hpp"

#include <sched.h>

#include "replay/mpi/prompter.hpp"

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

int largest_tag() {
  static const int largest = [] {
    int* bound = nullptr;
    int is_set = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&bound), &is_set);
    return *bound;
  }();
  return largest;
}

Stage::Stage(Backstage& backstage, std::size_t thread)
    : definitions{backstage.file.definitions()},
      plan{backstage.plan},
      options{backstage.options},
      world_rank{backstage.world_rank},
      buffers{backstage.buffers[thread]},
      quiet_comm{backstage.quiet_comm},
      private_world{backstage.private_world},
      probed{backstage.probed},
      unfinished_copies{backstage.unfinished_copies},
      backstage_{backstage},
      outcomes_{backstage.file, plan.outcomes} {
  attach_send_buffer(plan.threads[thread].buffers);
  PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, 0, quiet_comm, &never_done);
  if (plan.sharing || backstage.unbuffered.exist()) prompter_ = std::make_unique<Prompter>(*this, thread);
}

Stage::~Stage() = default;

void Stage::run_prompted(const Handler& handler, const RecordedCall& call) { prompter_->run(handler, call); }

void Stage::finish() {
  if (prompter_) prompter_->finish();
  pulse_.stop();
}

void Stage::complete_copies_of(std::int64_t parent) {
  while (const auto copy = unfinished_copies.extract(parent)) {
    if (backstage_.comms.contains(copy.mapped())) comm(copy.mapped());
  }
}

void Stage::close() {
  while (!unfinished_copies.empty()) complete_copies_of(unfinished_copies.begin()->first);
  PMPI_Waitall(static_cast<int>(empty_requests.size()), empty_requests.data(), MPI_STATUSES_IGNORE);
  PMPI_Cancel(&never_done);
  PMPI_Wait(&never_done, MPI_STATUS_IGNORE);
}

MPI_Comm Stage::comm(std::int64_t id) {
  if (id == kWorldComm) return MPI_COMM_WORLD;
  LiveComm* live = &comm_slot(id);
  for (; live->is_busy; live = &comm_slot(id)) make(sched_yield);
  if (live->handle != MPI_COMM_NULL && live->pending == MPI_REQUEST_NULL) return live->handle;
  live->is_busy = true;
  if (live->pending != MPI_REQUEST_NULL) make(PMPI_Wait, &live->pending, MPI_STATUS_IGNORE);
  if (live->handle == MPI_COMM_NULL) meet_members(id, &live->handle);
  live->is_busy = false;
  return live->handle;
}

/// For a communicator that was made by a call with no counterpart here: they meet when each first needs it.
void Stage::meet_members(std::int64_t id, MPI_Comm* made) {
  constexpr std::int64_t kTagsInAnyLibrary = 32768;
  const auto tag = static_cast<int>(id % kTagsInAnyLibrary);
  const Communicator& unseen = definition(id);
  const bool in_first = unseen.members.contains(world_rank);
  MPI_Group group = group_of(in_first ? unseen.members : unseen.other_members);
  make(PMPI_Comm_create_group, private_world, group, tag, made);
  PMPI_Group_free(&group);
  if (!unseen.is_inter()) return;
  MPI_Comm side = *made;
  make(PMPI_Intercomm_create, side, 0, private_world,
       static_cast<int>((in_first ? unseen.other_members : unseen.members).front()), tag, made);
  PMPI_Comm_free(&side);
}

void Stage::add_request(std::int64_t id, LiveRequest request) {
  if (id != op::kNoRequest) {
    backstage_.requests.find_or_add(static_cast<std::uint64_t>(id),
                                    [&request] { return std::move(request); });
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
  LiveRequest* found = backstage_.requests.find(static_cast<std::uint64_t>(id));
  if (found == nullptr) throw Error{"the trace completes a request that it never started"};
  return *found;
}

void Stage::retire_request(std::int64_t id) {
  buffers.take_back(request(id).memory);
  backstage_.requests.erase(static_cast<std::uint64_t>(id));
}

std::optional<Outcomes::Outcome> Stage::outcome(std::int64_t id, bool has_wildcard) {
  return id != op::kNoRequest && (has_wildcard || plan.has_cancellations) ? outcomes_.find(id, has_wildcard)
                                                                          : std::nullopt;
}

}  // namespace tracefold::replay
