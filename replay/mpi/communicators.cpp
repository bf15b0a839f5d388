// Making and freeing communicators without a topology.
#include <algorithm>

#include "replay/mpi/creation.hpp"
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/persistent.hpp"
#include "replay/mpi/topologies.hpp"

namespace tracefold::replay {
namespace {

const RankList& side_of(const Creation& creation, bool own) {
  const Communicator& made = creation.definition();
  return made.members.contains(creation.stage.world_rank) == own ? made.members : made.other_members;
}

/// The members on this rank's side of the new communicator, or on the other.
class Group {
 public:
  explicit Group(const Creation& creation, bool own = true)
      : handle_{creation.is_member() ? group_of(side_of(creation, own)) : MPI_GROUP_EMPTY} {}
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() {
    if (handle_ != MPI_GROUP_EMPTY) PMPI_Group_free(&handle_);
  }
  [[nodiscard]] MPI_Group get() const { return handle_; }

 private:
  MPI_Group handle_;
};

void duplicate(const Creation& creation, MPI_Comm* made) {
  creation.stage.make(MPI_Comm_dup, creation.parent, made);
}

void duplicate_with_info(const Creation& creation, MPI_Comm* made) {
  creation.stage.make(MPI_Comm_dup_with_info, creation.parent, MPI_INFO_NULL, made);
}

void split(const Creation& creation, MPI_Comm* made) {
  creation.stage.make(MPI_Comm_split, creation.parent, creation.colour(), creation.key(), made);
}

void split_unseen(const Creation& creation, MPI_Comm* made) { creation.split_unseen(made); }

void create(const Creation& creation, MPI_Comm* made) {
  // There, all ranks of a side have to name its group, and those outside it do not know it.
  if (creation.stage.definition(creation.recorded.comm).is_inter()) return creation.split_unseen(made);
  creation.stage.make(MPI_Comm_create, creation.parent, Group{creation}.get(), made);
}

void create_group(const Creation& creation, MPI_Comm* made) {
  prepare_for_create_group(creation.parent);
  // Threads tell their creations apart by the tag. Every library allows this many.
  constexpr std::uint32_t kTags = 32768;
  const int tag = creation.is_member() ? static_cast<int>(creation.definition().tag % kTags) : 0;
  creation.stage.make(MPI_Comm_create_group, creation.parent, Group{creation}.get(), tag, made);
}

void split_type(const Creation& creation, MPI_Comm* made) {
  creation.stage.make(MPI_Comm_split_type, creation.parent,
                      creation.is_member() ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, creation.key(),
                      MPI_INFO_NULL, made);
  creation.correct(made);
}

void intercomm_create(const Creation& creation, MPI_Comm* made) {
  // Only a job that reached beyond its own ranks has no definition for it.
  if (!creation.is_member()) return;
  creation.stage.make(MPI_Intercomm_create, creation.parent, 0, creation.stage.private_world,
                      static_cast<int>(side_of(creation, false).front()), 1, made);
}

void intercomm_merge(const Creation& creation, MPI_Comm* made) {
  const RankList& first = creation.stage.definition(creation.recorded.comm).members;
  const bool comes_second =
      first.contains(creation.stage.world_rank) != first.contains(creation.definition().members.front());
  creation.stage.make(MPI_Intercomm_merge, creation.parent, comes_second ? 1 : 0, made);
}

/// Its request has no id. It is completed when the copy is first needed.
Handler starting_dup(int (*start)(MPI_Comm, MPI_Comm*, MPI_Request*)) {
  return on<op::CommCreate>(
      [start](Stage& stage, const op::CommCreate& recorded, const RecordedCall& /*call*/) {
        MPI_Comm parent = stage.comm(recorded.comm);
        Stage::LiveComm& copy = stage.comm_slot(recorded.created);
        stage.make(start, parent, &copy.handle, &copy.pending);
        stage.unfinished_copies.emplace(recorded.comm, recorded.created);
      });
}

/// For a call that has no counterpart here.
void meet(Stage& stage, const op::CommCreate& recorded, const RecordedCall& /*call*/) {
  if (recorded.created != op::kNoComm) stage.comm(recorded.created);
}

#if MPI_VERSION >= 4
int idup_with_info(MPI_Comm parent, MPI_Comm* made, MPI_Request* request) {
  return MPI_Comm_idup_with_info(parent, MPI_INFO_NULL, made, request);
}

void create_from_group(const Creation& creation, MPI_Comm* made) {
  if (!creation.is_member()) return;
  const std::string tag = std::to_string(creation.recorded.created);
  prepare_for_create_group(MPI_COMM_WORLD);
  creation.stage.make(MPI_Comm_create_from_group, Group{creation}.get(), tag.c_str(), MPI_INFO_NULL,
                      MPI_ERRORS_ARE_FATAL, made);
}

void intercomm_from_groups(const Creation& creation, MPI_Comm* made) {
  if (!creation.is_member()) return;
  const std::string tag = std::to_string(creation.recorded.created);
  prepare_for_create_group(MPI_COMM_WORLD);
  creation.stage.make(MPI_Intercomm_create_from_groups, Group{creation}.get(), 0,
                      Group{creation, false}.get(), 0, tag.c_str(), MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                      made);
}
#endif

Handler freeing(int (*release)(MPI_Comm*)) {
  return on<op::CommFree>([release](Stage& stage, const op::CommFree& freed, const RecordedCall& /*call*/) {
    stage.complete_copies_of(freed.comm);
    MPI_Comm comm = stage.comm(freed.comm);
    forget_neighbours(stage, freed.comm);
    if (leave_to_receives(stage, freed.comm)) {
      PMPI_Comm_dup(stage.quiet_comm, &comm);
    } else {
      stage.forget_comm(freed.comm);
    }
    stage.make(release, &comm);
  });
}

}  // namespace

void add_communicators(Handlers& handlers) {
  handlers.insert({
    {"MPI_Comm_dup", creating(duplicate)}, {"MPI_Comm_dup_with_info", creating(duplicate_with_info)},
        {"MPI_Comm_idup", starting_dup(MPI_Comm_idup)}, {"MPI_Comm_split", creating(split)},
        {"MPI_Comm_split_type", creating(split_type)}, {"MPI_Comm_shrink", creating(split_unseen)},
        {"MPI_Comm_create", creating(create)}, {"MPI_Comm_create_group", creating(create_group)},
        {"MPI_Intercomm_create", creating(intercomm_create)},
        {"MPI_Intercomm_merge", creating(intercomm_merge)},
#if MPI_VERSION >= 4
        {"MPI_Comm_idup_with_info", starting_dup(idup_with_info)},
        {"MPI_Comm_create_from_group", creating(create_from_group)},
        {"MPI_Intercomm_create_from_groups", creating(intercomm_from_groups)},
#else
        {"MPI_Comm_idup_with_info", starting_dup(MPI_Comm_idup)},
        {"MPI_Comm_create_from_group", on<op::CommCreate>(meet)},
        {"MPI_Intercomm_create_from_groups", on<op::CommCreate>(meet)},
#endif
        {"MPI_Comm_accept", on<op::CommCreate>(meet)}, {"MPI_Comm_connect", on<op::CommCreate>(meet)},
        {"MPI_Comm_free", freeing(MPI_Comm_free)}, {"MPI_Comm_disconnect", freeing(MPI_Comm_disconnect)},
  });
}

}  // namespace tracefold::replay
