// Calls that involve no other rank. Their arguments are not recorded, so each is made on a small stand-in.
#include <array>

#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {
namespace {

/// Objects that the replay has made and the recorded program has not yet freed.
template <class Handle>
class Pool {
 public:
  explicit Pool(void (*make_unseen)(Handle*)) : make_unseen_{make_unseen} {}

  Handle* added() { return &handles_.emplace_back(); }
  Handle* newest() {
    if (handles_.empty()) make_unseen_(added());
    return &handles_.back();
  }
  void release(int (*free)(Handle*)) {
    free(newest());
    handles_.pop_back();
  }

 private:
  void (*make_unseen_)(Handle*);
  std::vector<Handle> handles_;
};

void no_reduction(void* /*in*/, void* /*inout*/, int* /*count*/, MPI_Datatype* /*type*/) {}

struct StandIns {
  StandIns() {
    PMPI_Cart_create(MPI_COMM_SELF, 1, &one, &zero, 0, &grid);
    PMPI_Comm_group(MPI_COMM_SELF, &group);
  }

  const int zero = 0;
  const int one = 1;
  const MPI_Aint start = 0;
  MPI_Datatype byte = MPI_BYTE;
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Status status{};
  Pool<MPI_Datatype> types{[](MPI_Datatype* type) { PMPI_Type_contiguous(1, MPI_BYTE, type); }};
  Pool<MPI_Group> groups{[](MPI_Group* made) { PMPI_Comm_group(MPI_COMM_SELF, made); }};
  Pool<MPI_Op> operators{[](MPI_Op* made) { PMPI_Op_create(no_reduction, 1, made); }};
  // For results.
  int a = 0;
  int b = 0;
  int c = 0;
  MPI_Aint address = 0;
  MPI_Aint extent = 0;
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PROCESSOR_NAME> text{};
};

}  // namespace

void add_local_calls(Handlers& handlers) {
  const auto stand_ins = std::make_shared<StandIns>();
  const auto add = [&](std::string_view name, void (*call)(StandIns&)) {
    handlers[name] = [stand_ins, call](Stage& /*stage*/, const RecordedCall& /*call*/) { call(*stand_ins); };
  };
#define TRACEFOLD_LOCAL(function, ...) add(#function, [](StandIns& s) { function(__VA_ARGS__); })
  TRACEFOLD_LOCAL(MPI_Comm_rank, MPI_COMM_WORLD, &s.a);
  TRACEFOLD_LOCAL(MPI_Comm_size, MPI_COMM_WORLD, &s.a);
  TRACEFOLD_LOCAL(MPI_Comm_compare, MPI_COMM_WORLD, MPI_COMM_WORLD, &s.a);
  TRACEFOLD_LOCAL(MPI_Comm_test_inter, MPI_COMM_WORLD, &s.a);
  TRACEFOLD_LOCAL(MPI_Initialized, &s.a);
  TRACEFOLD_LOCAL(MPI_Finalized, &s.a);
  TRACEFOLD_LOCAL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &s.address, &s.a);
  TRACEFOLD_LOCAL(MPI_Query_thread, &s.a);
  TRACEFOLD_LOCAL(MPI_Is_thread_main, &s.a);
  TRACEFOLD_LOCAL(MPI_Get_version, &s.a, &s.b);
  TRACEFOLD_LOCAL(MPI_Get_library_version, s.text.data(), &s.a);
  TRACEFOLD_LOCAL(MPI_Get_processor_name, s.text.data(), &s.a);
  TRACEFOLD_LOCAL(MPI_Get_address, &s.a, &s.address);
  TRACEFOLD_LOCAL(MPI_Get_count, &s.status, MPI_BYTE, &s.a);
  TRACEFOLD_LOCAL(MPI_Get_elements, &s.status, MPI_BYTE, &s.a);
  TRACEFOLD_LOCAL(MPI_Test_cancelled, &s.status, &s.a);

  TRACEFOLD_LOCAL(MPI_Dims_create, 1, 1, &(s.a = 0));
  TRACEFOLD_LOCAL(MPI_Topo_test, s.grid, &s.a);
  TRACEFOLD_LOCAL(MPI_Cartdim_get, s.grid, &s.a);
  TRACEFOLD_LOCAL(MPI_Cart_get, s.grid, 1, &s.a, &s.b, &s.c);
  TRACEFOLD_LOCAL(MPI_Cart_rank, s.grid, &s.zero, &s.a);
  TRACEFOLD_LOCAL(MPI_Cart_coords, s.grid, 0, 1, &s.a);
  TRACEFOLD_LOCAL(MPI_Cart_shift, s.grid, 0, 1, &s.a, &s.b);

  TRACEFOLD_LOCAL(MPI_Type_size, MPI_BYTE, &s.a);
  TRACEFOLD_LOCAL(MPI_Type_get_extent, MPI_BYTE, &s.address, &s.extent);
  TRACEFOLD_LOCAL(MPI_Type_commit, s.types.newest());
  TRACEFOLD_LOCAL(MPI_Type_dup, MPI_BYTE, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_contiguous, 1, MPI_BYTE, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_vector, 1, 1, 1, MPI_BYTE, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_create_hvector, 1, 1, 1, MPI_BYTE, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_indexed, 1, &s.one, &s.zero, MPI_BYTE, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_create_hindexed, 1, &s.one, &s.start, MPI_BYTE, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_create_indexed_block, 1, 1, &s.zero, MPI_BYTE, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_create_struct, 1, &s.one, &s.start, &s.byte, s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_create_subarray, 1, &s.one, &s.one, &s.zero, MPI_ORDER_C, MPI_BYTE,
                  s.types.added());
  TRACEFOLD_LOCAL(MPI_Type_create_resized, MPI_BYTE, 0, 1, s.types.added());

  TRACEFOLD_LOCAL(MPI_Comm_group, MPI_COMM_SELF, s.groups.added());
  TRACEFOLD_LOCAL(MPI_Group_incl, s.group, 1, &s.zero, s.groups.added());
  TRACEFOLD_LOCAL(MPI_Group_excl, s.group, 0, &s.zero, s.groups.added());
  TRACEFOLD_LOCAL(MPI_Group_rank, s.group, &s.a);
  TRACEFOLD_LOCAL(MPI_Group_size, s.group, &s.a);
  TRACEFOLD_LOCAL(MPI_Group_translate_ranks, s.group, 1, &s.zero, s.group, &s.a);
  TRACEFOLD_LOCAL(MPI_Op_create, no_reduction, 1, s.operators.added());
#undef TRACEFOLD_LOCAL
  add("MPI_Type_free", [](StandIns& s) { s.types.release(MPI_Type_free); });
  add("MPI_Group_free", [](StandIns& s) { s.groups.release(MPI_Group_free); });
  add("MPI_Op_free", [](StandIns& s) { s.operators.release(MPI_Op_free); });
}

}  // namespace tracefold::replay
