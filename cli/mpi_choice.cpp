#include "cli/mpi_choice.hpp"

#include <algorithm>
#include <cstdlib>

#include "cli/installation.hpp"
#include "model/support/error.hpp"
#include "model/support/text.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// The library whose own mpirun started this process.
std::optional<std::string> owner_of_launcher() {
  if (is_set("OMPI_COMM_WORLD_SIZE")) return "openmpi";
  if (is_set("MPI_LOCALNRANKS")) return "mpich";
  return std::nullopt;
}

/// A batch system can start either, but each is usually built for one of these protocols.
std::string likely_library(const std::vector<std::string>& built) {
  if (is_set("PMIX_RANK") && has_adapter("openmpi")) return "openmpi";
  if ((is_set("PMI_RANK") || is_set("PMI_FD") || is_set("PMI_PORT")) && has_adapter("mpich")) return "mpich";
  return built.front();
}

}  // namespace

std::string mpi_library_for(const Arguments& arguments, const std::string& work) {
  const std::vector<std::string> built = built_mpi_libraries();
  if (built.empty()) throw Error{"this Tracefold was built without MPI, and cannot " + work};
  const std::optional<std::string> owner = owner_of_launcher();
  std::string name = arguments.has("--mpi") ? lower_case(trimmed(arguments.text("--mpi")))
                                            : owner.value_or(likely_library(built));
  if (std::ranges::find(built, name) == built.end())
    throw Error{"it cannot " + work + " with the MPI library '" + name + "'; this build has " +
                joined(built, " and ")};
  if (owner && *owner != name && launcher_size() > 1) {
    throw Error{"--mpi asks for " + name + ", but the launcher is that of " + *owner +
                ", under which each process would be alone; use the mpirun of " + name +
                ", or leave out --mpi"};
  }
  return name;
}

}  // namespace tracefold::cli
