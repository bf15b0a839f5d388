// Colours, keys and groups are not recorded: a communicator's definition gives arguments with the same
// result.
#include <algorithm>

#include "replay/mpi/handlers.hpp"
#include "replay/mpi/persistent.hpp"

namespace tracefold::replay {
namespace {

/// One call that makes a communicator.
struct Creation {
  Stage& stage;
  const RecordedCall& call;
  op::CommCreate recorded;
  MPI_Comm parent;

  [[nodiscard]] bool is_member() const { return recorded.created != op::kNoComm; }
  [[nodiscard]] const Communicator& definition() const { return stage.definition(recorded.created); }
  [[nodiscard]] int colour() const {
    return is_member() ? static_cast<int>(recorded.created) : MPI_UNDEFINED;
  }
  [[nodiscard]] int key() const {
    return is_member() ? static_cast<int>(membership_in(definition(), stage.world_rank).rank) : 0;
  }
  [[nodiscard]] bool in_first_group() const { return definition().members.contains(stage.world_rank); }

  [[nodiscard]] MPI_Group own_group() const {
    if (!is_member()) return MPI_GROUP_EMPTY;
    return group_of(in_first_group() ? definition().members : definition().other_members);
  }

  /// For calls in which the library chooses members or order: it may have chosen otherwise this time.
  void correct(MPI_Comm* made) const {
    int rank = 0;
    int size = 0;
    if (*made != MPI_COMM_NULL) {
      PMPI_Comm_rank(*made, &rank);
      PMPI_Comm_size(*made, &size);
    }
    int differs = rank != key() || size != (is_member() ? definition().members.size() : 0) ? 1 : 0;
    PMPI_Allreduce(MPI_IN_PLACE, &differs, 1, MPI_INT, MPI_MAX, parent);
    if (differs == 0) return;
    if (*made != MPI_COMM_NULL) PMPI_Comm_free(made);
    PMPI_Comm_split(parent, colour(), key(), made);
    if (is_member() && !definition().grid.empty()) add_grid(made);
  }

  void add_grid(MPI_Comm* made) const {
    std::vector<int> sizes;
    std::vector<int> periodic;
    for (const CartesianDimension& axis : definition().grid) {
      sizes.push_back(static_cast<int>(axis.size));
      periodic.push_back(axis.periodic ? 1 : 0);
    }
    MPI_Comm plain = *made;
    PMPI_Cart_create(plain, static_cast<int>(sizes.size()), sizes.data(), periodic.data(), 0, made);
    PMPI_Comm_free(&plain);
  }

  /// One longer than the arguments, since a library may refuse a null array even for no dimensions.
  [[nodiscard]] std::vector<int> arguments() const {
    std::vector<int> values(call.arguments.size() + 1);
    std::ranges::transform(call.arguments, values.begin(),
                           [](std::int64_t value) { return static_cast<int>(value); });
    return values;
  }
};

Handler creating(void (*create)(const Creation&, MPI_Comm*)) {
  return on<op::CommCreate>([create](Stage& stage, const op::CommCreate& recorded, const RecordedCall& call) {
    const Creation creation{stage, call, recorded, stage.comm(recorded.comm)};
    MPI_Comm none = MPI_COMM_NULL;
    create(creation, creation.is_member() ? &stage.comm_slot(recorded.created).handle : &none);
  });
}

void split_unseen(const Creation& creation, MPI_Comm* made) {
  PMPI_Comm_split(creation.parent, creation.colour(), creation.key(), made);
}

void create(const Creation& creation, MPI_Comm* made) {
  // There, all ranks of a side have to name its group, and those outside it do not know it.
  if (creation.stage.definition(creation.recorded.comm).is_inter()) return split_unseen(creation, made);
  MPI_Group group = creation.own_group();
  MPI_Comm_create(creation.parent, group, made);
  if (creation.is_member()) PMPI_Group_free(&group);
}

void create_group(const Creation& creation, MPI_Comm* made) {
  MPI_Group group = creation.own_group();
  prepare_for_create_group(creation.parent);
  MPI_Comm_create_group(creation.parent, group, 0, made);
  if (creation.is_member()) PMPI_Group_free(&group);
}

void split_type(const Creation& creation, MPI_Comm* made) {
  MPI_Comm_split_type(creation.parent, creation.is_member() ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED,
                      creation.key(), MPI_INFO_NULL, made);
  creation.correct(made);
}

void cart_create(const Creation& creation, MPI_Comm* made) {
  const std::vector<int> values = creation.arguments();
  const std::size_t dimensions = values.size() / 2;
  MPI_Cart_create(creation.parent, static_cast<int>(dimensions), values.data(), values.data() + dimensions, 0,
                  made);
  creation.correct(made);
}

void intercomm_create(const Creation& creation, MPI_Comm* made) {
  const RankList& others =
      creation.in_first_group() ? creation.definition().other_members : creation.definition().members;
  MPI_Intercomm_create(creation.parent, 0, creation.stage.private_world, static_cast<int>(others.front()), 1,
                       made);
}

void intercomm_merge(const Creation& creation, MPI_Comm* made) {
  const RankList& first = creation.stage.definition(creation.recorded.comm).members;
  const bool comes_second =
      first.contains(creation.stage.world_rank) != first.contains(creation.definition().members.front());
  MPI_Intercomm_merge(creation.parent, comes_second ? 1 : 0, made);
}

void start_dup(const Creation& creation, MPI_Comm* made) {
  MPI_Comm_idup(creation.parent, made, &creation.stage.comm_slot(creation.recorded.created).pending);
  creation.stage.unfinished_copies.emplace(creation.recorded.comm, creation.recorded.created);
}

/// For a call that the replaying library may not have.
void meet(Stage& stage, const op::CommCreate& recorded, const RecordedCall& /*call*/) {
  if (recorded.created != op::kNoComm) stage.comm(recorded.created);
}

Handler freeing(int (*release)(MPI_Comm*)) {
  return on<op::CommFree>([release](Stage& stage, const op::CommFree& freed, const RecordedCall& /*call*/) {
    stage.complete_copies_of(freed.comm);
    MPI_Comm comm = stage.comm(freed.comm);
    // A persistent receive outlives its communicator, but setting it up for another sender needs that.
    if (std::ranges::any_of(stage.shared<PersistentRequests>(),
                            [&freed](const auto& entry) { return entry.second.receives_on == freed.comm; })) {
      PMPI_Comm_dup(MPI_COMM_SELF, &comm);
    } else {
      stage.forget_comm(freed.comm);
    }
    release(&comm);
  });
}

}  // namespace

void add_communicators(Handlers& handlers) {
  using C = const Creation&;
  handlers.insert({
      {"MPI_Comm_dup", creating([](C creation, MPI_Comm* made) { MPI_Comm_dup(creation.parent, made); })},
      {"MPI_Comm_dup_with_info", creating([](C creation, MPI_Comm* made) {
         MPI_Comm_dup_with_info(creation.parent, MPI_INFO_NULL, made);
       })},
      {"MPI_Comm_idup", creating(start_dup)},
      {"MPI_Comm_idup_with_info", creating(start_dup)},
      {"MPI_Comm_split", creating([](C creation, MPI_Comm* made) {
         MPI_Comm_split(creation.parent, creation.colour(), creation.key(), made);
       })},
      {"MPI_Comm_split_type", creating(split_type)},
      {"MPI_Comm_create", creating(create)},
      {"MPI_Comm_create_group", creating(create_group)},
      {"MPI_Cart_create", creating(cart_create)},
      {"MPI_Cart_sub", creating([](C creation, MPI_Comm* made) {
         MPI_Cart_sub(creation.parent, creation.arguments().data(), made);
       })},
      {"MPI_Intercomm_create", creating(intercomm_create)},
      {"MPI_Intercomm_merge", creating(intercomm_merge)},
      {"MPI_Graph_create", creating(split_unseen)},
      {"MPI_Dist_graph_create", creating(split_unseen)},
      {"MPI_Dist_graph_create_adjacent", creating(split_unseen)},
      {"MPI_Comm_create_from_group", on<op::CommCreate>(meet)},
      {"MPI_Intercomm_create_from_groups", on<op::CommCreate>(meet)},
      {"MPI_Comm_accept", on<op::CommCreate>(meet)},
      {"MPI_Comm_connect", on<op::CommCreate>(meet)},
      {"MPI_Comm_free", freeing(MPI_Comm_free)},
      {"MPI_Comm_disconnect", freeing(MPI_Comm_disconnect)},
  });
}

}  // namespace tracefold::replay
