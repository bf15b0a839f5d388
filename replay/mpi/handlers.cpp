#include "replay/mpi/handlers.hpp"

#include <algorithm>
#include <cstring>

#include "replay/mpi/scratch_files.hpp"

namespace tracefold::replay {
namespace {

bool is_large_count_form(const Region& region) {
  return region.paradigm == Paradigm::Mpi && region.name.ends_with("_c");
}

/// The name under which a region's handler is found.
std::string plain_name(const Region& region) {
  if (region.paradigm != Paradigm::Mpi) return {};
  std::string name = region.name;
  if (is_large_count_form(region)) name.resize(name.size() - 2);
  if (name.starts_with("MPIX_")) name.erase(3, 1);
  return name;
}

}  // namespace

std::vector<Handler> handlers_by_region(const Definitions& definitions, const Options& options) {
  Handlers handlers;
  for (const auto add :
       {add_point_to_point, add_persistent, add_partitioned, add_completion, add_collectives,
        add_communicators, add_topologies, add_windows, add_remote_accesses, add_local_calls})
    add(handlers);
  if (!options.io_dir.empty()) add_files(handlers);
  std::vector<Handler> by_region;
  for (const Region& region : definitions.regions) {
    const auto handler = handlers.find(plain_name(region));
    by_region.push_back(handler == handlers.end() ? Handler{} : handler->second);
  }
  return by_region;
}

bool has_call(const Definitions& definitions, std::string_view name) {
  return std::ranges::any_of(definitions.regions,
                             [name](const Region& region) { return plain_name(region) == name; });
}

std::vector<std::string> substitutions(const Definitions& definitions, const Options& options) {
  std::vector<std::string> phrases;
  const auto tell = [&](std::initializer_list<std::string_view> calls, const char* phrase) {
    if (std::ranges::any_of(calls, [&](std::string_view name) { return has_call(definitions, name); }))
      phrases.emplace_back(phrase);
  };
  tell({"MPI_Op_create"}, "user-defined reductions as sums");
  tell({"MPI_Isendrecv", "MPI_Isendrecv_replace"}, "MPI_Isendrecv as a send and a receive");
  tell({"MPI_Comm_accept", "MPI_Comm_connect"}, "connections through ports as plain intercommunicators");
  tell({"MPI_Comm_shrink"}, "MPIX_Comm_shrink as a split");
  if (MPI_VERSION < 4) {
    tell({"MPI_Psend_init", "MPI_Precv_init"}, "partitioned messages as persistent ones");
    tell({"MPI_Comm_idup_with_info"}, "MPI_Comm_idup_with_info as MPI_Comm_idup");
    tell({"MPI_Comm_create_from_group", "MPI_Intercomm_create_from_groups"},
         "communicators from groups as parts of MPI_COMM_WORLD");
  }
  if (!options.io_dir.empty())
    tell({"MPI_File_set_view"}, "file views as one contiguous part of the file for each rank");
  if (std::ranges::any_of(definitions.regions, is_large_count_form))
    phrases.emplace_back("large-count calls as their plain forms");
  return phrases;
}

char* lend_touched(Stage& stage, std::int64_t bytes) {
  void* memory = stage.buffers.lend(bytes).memory;
  explicit_bzero(memory, static_cast<std::size_t>(bytes));
  return static_cast<char*>(memory);
}

void prepare_storage(Stage& stage) {
  if (!stage.options.io_dir.empty()) stage.shared<ScratchFiles>().prepare(stage);
  prepare_local_calls(stage);
  prepare_windows(stage);
}

void release_storage(Stage& stage) {
  release_partitioned(stage);
  release_windows(stage);
  if (!stage.options.io_dir.empty()) stage.shared<ScratchFiles>().release(stage);
}

}  // namespace tracefold::replay
