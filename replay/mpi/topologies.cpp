// Communicators with a topology. None may be reordered: the recorded order is put back afterwards.
#include "replay/mpi/topologies.hpp"

#include <algorithm>
#include <span>

#include "replay/mpi/creation.hpp"
#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {
namespace {

using KnownNeighbours = std::map<std::int64_t, std::optional<Neighbours>>;

int count_of(const std::vector<int>& values) { return static_cast<int>(values.size()); }

/// A library may refuse a null array even if it is empty.
int* array_of(std::vector<int>& values) {
  values.reserve(1);
  return values.data();
}

std::optional<Neighbours> ask_for_neighbours(MPI_Comm comm) {
  Neighbours found;
  int topology = MPI_UNDEFINED;
  int count = 0;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(comm, &count);
    found.in.resize(2 * static_cast<std::size_t>(count));
    for (int axis = 0; axis < count; ++axis)
      PMPI_Cart_shift(comm, axis, 1, found.in.data() + 2 * axis, found.in.data() + 2 * axis + 1);
    found.out = found.in;
  } else if (topology == MPI_GRAPH) {
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Graph_neighbors_count(comm, rank, &count);
    found.in.resize(static_cast<std::size_t>(count));
    PMPI_Graph_neighbors(comm, rank, count, array_of(found.in));
    found.out = found.in;
  } else if (topology == MPI_DIST_GRAPH) {
    int out_count = 0;
    int is_weighted = 0;
    PMPI_Dist_graph_neighbors_count(comm, &count, &out_count, &is_weighted);
    found.in.resize(static_cast<std::size_t>(count));
    found.out.resize(static_cast<std::size_t>(out_count));
    PMPI_Dist_graph_neighbors(comm, count, array_of(found.in), MPI_UNWEIGHTED, out_count, array_of(found.out),
                              MPI_UNWEIGHTED);
  } else {
    return std::nullopt;
  }
  return found;
}

bool has_repeats(std::vector<int> ranks) {
  std::erase(ranks, MPI_PROC_NULL);
  std::ranges::sort(ranks);
  return std::ranges::adjacent_find(ranks) != ranks.end();
}

/// The recorded name is the start of the library's version text, with other spacing.
bool is_this_library(std::string recorded) {
  std::string own(MPI_MAX_LIBRARY_VERSION_STRING, ' ');
  int length = 0;
  PMPI_Get_library_version(own.data(), &length);
  for (std::string* text : {&own, &recorded})
    std::erase_if(*text, [](char letter) { return letter == ' ' || letter == '\t'; });
  return own.starts_with(recorded);
}

/// Takes a call's recorded arguments one by one.
class ArgumentList {
 public:
  explicit ArgumentList(const RecordedCall& call) : rest_{call.arguments} {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  int next() {
    if (empty()) throw Error{"the record of a topology is incomplete"};
    const auto value = static_cast<int>(rest_.front());
    rest_ = rest_.subspan(1);
    return value;
  }
  int next_neighbour(int node, int nodes) {
    const std::int64_t distance = next();
    return distance == op::kNullPeer ? MPI_PROC_NULL : static_cast<int>((node + distance) % nodes);
  }
  std::vector<int> rest() {
    std::vector<int> values;
    while (!empty()) values.push_back(next());
    return values;
  }

 private:
  std::span<const std::int64_t> rest_;
};

/// Cartesian and graph topologies are made alike, from a count and two arrays.
using MakeTopology = int(MPI_Comm, int, const int*, const int*, int, MPI_Comm*);

void create_in_order(const Creation& creation, MakeTopology* seen, MakeTopology* unseen, int count,
                     const int* first, const int* second, MPI_Comm* made) {
  creation.stage.make(seen, creation.parent, count, first, second, 0, made);
  if (!creation.correct(made)) return;
  MPI_Comm plain = *made;
  creation.stage.make(unseen, plain, count, first, second, 0, made);
  creation.stage.make(PMPI_Comm_free, &plain);
}

void cart_create(const Creation& creation, MPI_Comm* made) {
  std::vector<int> values = ArgumentList{creation.call}.rest();
  const int dimensions = count_of(values) / 2;
  const int* sizes = array_of(values);
  create_in_order(creation, MPI_Cart_create, PMPI_Cart_create, dimensions, sizes, sizes + dimensions, made);
}

void cart_sub(const Creation& creation, MPI_Comm* made) {
  // A grid that was made out of sight is a plain communicator here.
  if (neighbours_in(creation.stage, creation.recorded.comm) == nullptr) return creation.split_unseen(made);
  std::vector<int> remains = ArgumentList{creation.call}.rest();
  creation.stage.make(MPI_Cart_sub, creation.parent, array_of(remains), made);
}

void graph_create(const Creation& creation, MPI_Comm* made) {
  ArgumentList arguments{creation.call};
  if (arguments.empty()) return creation.split_unseen(made);
  const int nodes = arguments.next();
  std::vector<int> ends;
  std::vector<int> edges;
  while (count_of(ends) < nodes) ends.push_back((ends.empty() ? 0 : ends.back()) + arguments.next());
  for (int node = 0; const int end : ends) {
    while (count_of(edges) < end) edges.push_back(arguments.next_neighbour(node, nodes));
    ++node;
  }
  create_in_order(creation, MPI_Graph_create, PMPI_Graph_create, nodes, array_of(ends), array_of(edges),
                  made);
}

/// One rank's part of a distributed graph, whose members are all ranks of the parent.
class DistributedGraph {
 public:
  explicit DistributedGraph(const Creation& creation) : creation_{creation}, ordered_{creation.parent} {
    ArgumentList arguments{creation.call};
    const auto nodes = static_cast<int>(creation.definition().members.size());
    for (const int sources = arguments.next(); count_of(neighbours_.in) < sources;)
      neighbours_.in.push_back(arguments.next_neighbour(rank_, nodes));
    while (!arguments.empty()) neighbours_.out.push_back(arguments.next_neighbour(rank_, nodes));
    if (nodes > 1 &&
        creation.definition().members != creation.stage.definition(creation.recorded.comm).members)
      creation.split_unseen(&ordered_);
  }
  DistributedGraph(const DistributedGraph&) = delete;
  DistributedGraph& operator=(const DistributedGraph&) = delete;
  ~DistributedGraph() {
    if (ordered_ != creation_.parent) PMPI_Comm_free(&ordered_);
  }

  void make_adjacent(decltype(&MPI_Dist_graph_create_adjacent) create, MPI_Comm* made) {
    creation_.stage.make(create, ordered_, count_of(neighbours_.in), array_of(neighbours_.in), MPI_UNWEIGHTED,
                         count_of(neighbours_.out), array_of(neighbours_.out), MPI_UNWEIGHTED, MPI_INFO_NULL,
                         0, made);
  }

  /// Each rank names its own edges. The sizes of later collectives are in the recorded order of neighbours,
  /// which the library need not choose again.
  void make_from_edges(MPI_Comm* made) {
    const int degree = count_of(neighbours_.out);
    creation_.stage.make(MPI_Dist_graph_create, ordered_, 1, &rank_, &degree, array_of(neighbours_.out),
                         MPI_UNWEIGHTED, MPI_INFO_NULL, 0, made);
    if (!creation_.holds_for_any_rank(ask_for_neighbours(*made) != neighbours_)) return;
    creation_.stage.make(PMPI_Comm_free, made);
    make_adjacent(PMPI_Dist_graph_create_adjacent, made);
  }

 private:
  const Creation& creation_;
  int rank_ = creation_.key();
  MPI_Comm ordered_;
  Neighbours neighbours_;
};

void dist_graph_create(const Creation& creation, MPI_Comm* made) {
  if (creation.call.arguments.empty()) return creation.split_unseen(made);
  DistributedGraph{creation}.make_from_edges(made);
}

void dist_graph_create_adjacent(const Creation& creation, MPI_Comm* made) {
  if (creation.call.arguments.empty()) return creation.split_unseen(made);
  DistributedGraph{creation}.make_adjacent(MPI_Dist_graph_create_adjacent, made);
}

}  // namespace

const Neighbours* neighbours_in(Stage& stage, std::int64_t comm) {
  MPI_Comm handle = stage.comm(comm);
  const auto [known, is_new] = stage.shared<KnownNeighbours>().try_emplace(comm);
  if (is_new) known->second = ask_for_neighbours(handle);
  if (is_new && known->second)
    known->second->may_swap_blocks =
        has_repeats(known->second->in) && !is_this_library(stage.definitions.run.mpi_library);
  return known->second ? &*known->second : nullptr;
}

void forget_neighbours(Stage& stage, std::int64_t comm) { stage.shared<KnownNeighbours>().erase(comm); }

void add_topologies(Handlers& handlers) {
  handlers.insert({
      {"MPI_Cart_create", creating(cart_create)},
      {"MPI_Cart_sub", creating(cart_sub)},
      {"MPI_Graph_create", creating(graph_create)},
      {"MPI_Dist_graph_create", creating(dist_graph_create)},
      {"MPI_Dist_graph_create_adjacent", creating(dist_graph_create_adjacent)},
  });
}

}  // namespace tracefold::replay
