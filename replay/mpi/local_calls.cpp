// Calls that involve no other rank. Their arguments are not recorded, so each is made on a small stand-in.
// One whose cost depends on its arguments, such as MPI_Pack, has no handler: its recorded time says more.
#include <array>

#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {
namespace {

/// Objects that the replay has made and the recorded program has not yet freed. One that is in a call is not
/// in the pool, so that no other thread frees it.
template <class Handle>
class Pool {
 public:
  explicit Pool(void (*make_unseen)(Handle*)) : make_unseen_{make_unseen} {}

  void put(Handle handle) { handles_.push_back(handle); }
  Handle take() {
    if (handles_.empty()) make_unseen_(&handles_.emplace_back());
    Handle newest = handles_.back();
    handles_.pop_back();
    return newest;
  }

  void add(Stage& stage, auto* make, auto... arguments) {
    Handle made{};
    stage.make(make, arguments..., &made);
    put(made);
  }
  void release(Stage& stage, int (*free)(Handle*)) {
    Handle handle = take();
    stage.make(free, &handle);
  }

 private:
  void (*make_unseen_)(Handle*);
  std::vector<Handle> handles_;
};

void no_reduction(void* /*in*/, void* /*inout*/, int* /*count*/, MPI_Datatype* /*type*/) {}

struct StandIns {
  StandIns() {
    PMPI_Cart_create(MPI_COMM_SELF, 1, &one, &zero, 0, &grid);
    PMPI_Graph_create(MPI_COMM_SELF, 1, &one, &zero, 0, &graph);
    PMPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, &zero, MPI_UNWEIGHTED, 1, &zero, MPI_UNWEIGHTED,
                                    MPI_INFO_NULL, 0, &distributed_graph);
    PMPI_Comm_group(MPI_COMM_SELF, &group);
    PMPI_Info_create(&info);
    PMPI_Info_set(info, key, key);
  }

  const int zero = 0;
  const int one = 1;
  const MPI_Aint start = 0;
  const char* key = "tracefold";
  MPI_Datatype byte = MPI_BYTE;
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Comm distributed_graph = MPI_COMM_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Info info = MPI_INFO_NULL;
  Pool<MPI_Datatype> types{[](MPI_Datatype* type) { PMPI_Type_contiguous(1, MPI_BYTE, type); }};
  Pool<MPI_Group> groups{[](MPI_Group* made) { PMPI_Comm_group(MPI_COMM_SELF, made); }};
  Pool<MPI_Op> operators{[](MPI_Op* made) { PMPI_Op_create(no_reduction, 1, made); }};
  Pool<MPI_Info> infos{[](MPI_Info* made) { PMPI_Info_create(made); }};
};

/// Each thread has its own.
struct Results {
  int a = 0;
  int b = 0;
  int c = 0;
  MPI_Aint address = 0;
  MPI_Aint extent = 0;
  MPI_Count count = 0;
  MPI_Status status{};
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PROCESSOR_NAME + MPI_MAX_ERROR_STRING> text{};
};

void commit_type(Stage& stage, StandIns& stand_ins, Results& /*results*/) {
  MPI_Datatype type = stand_ins.types.take();
  stage.make(MPI_Type_commit, &type);
  stand_ins.types.put(type);
}

/// Not on the common one, which other threads may be reading.
void set_info(Stage& stage, StandIns& stand_ins, Results& /*results*/) {
  MPI_Info info = stand_ins.infos.take();
  stage.make(MPI_Info_set, info, stand_ins.key, stand_ins.key);
  stand_ins.infos.put(info);
}

/// A replay with buffered sends has its own buffer attached from start to end. Any other has none.
void swap_buffer(Stage& stage, decltype(&MPI_Buffer_attach) attach, decltype(&MPI_Buffer_detach) detach) {
  void* memory = nullptr;
  int size = 0;
  const auto buffers_sends = [](const Plan::Thread& thread) { return thread.buffers.buffered_in_all > 0; };
  if (std::ranges::any_of(stage.plan.threads, buffers_sends)) {
    stage.make(detach, &memory, &size);
    stage.make(attach, memory, size);
  } else {
    std::array<char, 2 * MPI_BSEND_OVERHEAD> small{};
    stage.make(attach, small.data(), static_cast<int>(small.size()));
    stage.make(detach, &memory, &size);
  }
}

}  // namespace

void prepare_local_calls(Stage& stage) { stage.shared<StandIns>(); }

void add_local_calls(Handlers& handlers) {
  const auto results = std::make_shared<Results>();
  const auto add = [&](std::string_view name, void (*make)(Stage&, StandIns&, Results&)) {
    handlers[name] = [results, make, stand_ins = static_cast<StandIns*>(nullptr)](
                         Stage& stage, const RecordedCall& /*call*/) mutable {
      if (stand_ins == nullptr) stand_ins = &stage.shared<StandIns>();
      make(stage, *stand_ins, *results);
    };
  };
#define TRACEFOLD_HANDLER(function, ...) \
  add(#function, [](Stage& stage, [[maybe_unused]] StandIns& s, [[maybe_unused]] Results& r) { __VA_ARGS__; })
#define TRACEFOLD_LOCAL(function, ...) \
  TRACEFOLD_HANDLER(function, stage.make_with_repeats(function, __VA_ARGS__))
#define TRACEFOLD_MAKING(pool, function, ...) \
  TRACEFOLD_HANDLER(function, s.pool.add(stage, function __VA_OPT__(, ) __VA_ARGS__))
#define TRACEFOLD_FREEING(pool, function) TRACEFOLD_HANDLER(function, s.pool.release(stage, function))
  TRACEFOLD_LOCAL(MPI_Comm_rank, MPI_COMM_WORLD, &r.a);
  TRACEFOLD_LOCAL(MPI_Comm_size, MPI_COMM_WORLD, &r.a);
  TRACEFOLD_LOCAL(MPI_Comm_compare, MPI_COMM_WORLD, MPI_COMM_WORLD, &r.a);
  TRACEFOLD_LOCAL(MPI_Comm_test_inter, MPI_COMM_WORLD, &r.a);
  TRACEFOLD_LOCAL(MPI_Initialized, &r.a);
  TRACEFOLD_LOCAL(MPI_Finalized, &r.a);
  TRACEFOLD_LOCAL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &r.address, &r.a);
  TRACEFOLD_LOCAL(MPI_Query_thread, &r.a);
  TRACEFOLD_LOCAL(MPI_Is_thread_main, &r.a);
  TRACEFOLD_LOCAL(MPI_Get_version, &r.a, &r.b);
  TRACEFOLD_LOCAL(MPI_Get_library_version, r.text.data(), &r.a);
  TRACEFOLD_LOCAL(MPI_Get_processor_name, r.text.data(), &r.a);
  TRACEFOLD_LOCAL(MPI_Get_address, &r.a, &r.address);
  TRACEFOLD_LOCAL(MPI_Get_count, &r.status, MPI_BYTE, &r.a);
  TRACEFOLD_LOCAL(MPI_Get_elements, &r.status, MPI_BYTE, &r.a);
  TRACEFOLD_LOCAL(MPI_Test_cancelled, &r.status, &r.a);
  TRACEFOLD_LOCAL(MPI_Comm_set_errhandler, s.grid, MPI_ERRORS_ARE_FATAL);
  TRACEFOLD_LOCAL(MPI_Comm_set_name, s.graph, s.key);
  TRACEFOLD_LOCAL(MPI_Comm_get_name, MPI_COMM_WORLD, r.text.data(), &r.a);
  TRACEFOLD_LOCAL(MPI_Error_class, MPI_ERR_OTHER, &r.a);
  TRACEFOLD_LOCAL(MPI_Error_string, MPI_ERR_OTHER, r.text.data(), &r.a);

  TRACEFOLD_LOCAL(MPI_Dims_create, 1, 1, &(r.a = 0));
  TRACEFOLD_LOCAL(MPI_Topo_test, s.grid, &r.a);
  TRACEFOLD_LOCAL(MPI_Cartdim_get, s.grid, &r.a);
  TRACEFOLD_LOCAL(MPI_Cart_get, s.grid, 1, &r.a, &r.b, &r.c);
  TRACEFOLD_LOCAL(MPI_Cart_rank, s.grid, &s.zero, &r.a);
  TRACEFOLD_LOCAL(MPI_Cart_coords, s.grid, 0, 1, &r.a);
  TRACEFOLD_LOCAL(MPI_Cart_shift, s.grid, 0, 1, &r.a, &r.b);
  TRACEFOLD_LOCAL(MPI_Graphdims_get, s.graph, &r.a, &r.b);
  TRACEFOLD_LOCAL(MPI_Graph_neighbors_count, s.graph, 0, &r.a);
  TRACEFOLD_LOCAL(MPI_Graph_neighbors, s.graph, 0, 1, &r.a);
  TRACEFOLD_LOCAL(MPI_Dist_graph_neighbors_count, s.distributed_graph, &r.a, &r.b, &r.c);
  TRACEFOLD_LOCAL(MPI_Dist_graph_neighbors, s.distributed_graph, 1, &r.a, MPI_UNWEIGHTED, 1, &r.b,
                  MPI_UNWEIGHTED);

  TRACEFOLD_LOCAL(MPI_Type_size, MPI_BYTE, &r.a);
  TRACEFOLD_LOCAL(MPI_Type_get_extent, MPI_BYTE, &r.address, &r.extent);
  TRACEFOLD_LOCAL(MPI_Type_size_x, MPI_BYTE, &r.count);
  TRACEFOLD_LOCAL(MPI_Type_get_true_extent, MPI_BYTE, &r.address, &r.extent);
  TRACEFOLD_LOCAL(MPI_Type_get_name, MPI_BYTE, r.text.data(), &r.a);
  TRACEFOLD_LOCAL(MPI_Pack_size, 1, MPI_BYTE, MPI_COMM_WORLD, &r.a);
  TRACEFOLD_MAKING(types, MPI_Type_dup, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_contiguous, 1, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_vector, 1, 1, 1, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_create_hvector, 1, 1, 1, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_indexed, 1, &s.one, &s.zero, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_create_hindexed, 1, &s.one, &s.start, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_create_indexed_block, 1, 1, &s.zero, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_create_struct, 1, &s.one, &s.start, &s.byte);
  TRACEFOLD_MAKING(types, MPI_Type_create_subarray, 1, &s.one, &s.one, &s.zero, MPI_ORDER_C, MPI_BYTE);
  TRACEFOLD_MAKING(types, MPI_Type_create_resized, MPI_BYTE, 0, 1);
  TRACEFOLD_MAKING(types, MPI_Type_create_hindexed_block, 1, 1, &s.start, MPI_BYTE);
  TRACEFOLD_FREEING(types, MPI_Type_free);

  TRACEFOLD_MAKING(groups, MPI_Comm_group, MPI_COMM_SELF);
  TRACEFOLD_MAKING(groups, MPI_Group_incl, s.group, 1, &s.zero);
  TRACEFOLD_MAKING(groups, MPI_Group_excl, s.group, 0, &s.zero);
  TRACEFOLD_LOCAL(MPI_Group_rank, s.group, &r.a);
  TRACEFOLD_LOCAL(MPI_Group_size, s.group, &r.a);
  TRACEFOLD_LOCAL(MPI_Group_translate_ranks, s.group, 1, &s.zero, s.group, &r.a);
  TRACEFOLD_LOCAL(MPI_Group_compare, s.group, s.group, &r.a);
  TRACEFOLD_MAKING(groups, MPI_Group_union, s.group, s.group);
  TRACEFOLD_MAKING(groups, MPI_Group_intersection, s.group, s.group);
  TRACEFOLD_MAKING(groups, MPI_Group_difference, s.group, MPI_GROUP_EMPTY);
  TRACEFOLD_FREEING(groups, MPI_Group_free);

  TRACEFOLD_MAKING(infos, MPI_Info_create);
  TRACEFOLD_MAKING(infos, MPI_Info_dup, s.info);
  TRACEFOLD_LOCAL(MPI_Info_get, s.info, s.key, 16, r.text.data(), &r.a);
  TRACEFOLD_LOCAL(MPI_Info_get_valuelen, s.info, s.key, &r.a, &r.b);
  TRACEFOLD_LOCAL(MPI_Info_get_nkeys, s.info, &r.a);
  TRACEFOLD_LOCAL(MPI_Info_get_nthkey, s.info, 0, r.text.data());
  TRACEFOLD_FREEING(infos, MPI_Info_free);

  TRACEFOLD_MAKING(operators, MPI_Op_create, no_reduction, 1);
  TRACEFOLD_FREEING(operators, MPI_Op_free);
#undef TRACEFOLD_FREEING
#undef TRACEFOLD_MAKING
#undef TRACEFOLD_LOCAL
#undef TRACEFOLD_HANDLER
  add("MPI_Type_commit", commit_type);
  add("MPI_Info_set", set_info);
  add("MPI_Buffer_attach",
      [](Stage& stage, StandIns&, Results&) { swap_buffer(stage, MPI_Buffer_attach, PMPI_Buffer_detach); });
  add("MPI_Buffer_detach",
      [](Stage& stage, StandIns&, Results&) { swap_buffer(stage, PMPI_Buffer_attach, MPI_Buffer_detach); });
}

}  // namespace tracefold::replay
