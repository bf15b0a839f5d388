// Which MPI library a command runs on, when a launcher has started it.
#pragma once

#include "cli/command.hpp"

namespace tracefold::cli {

inline Option mpi_option() { return {"--mpi", "NAME", "openmpi or mpich (default: that of the launcher)"}; }

/// "openmpi" or "mpich". `work` is a verb, for the error.
std::string mpi_library_for(const Arguments& arguments, const std::string& work);

}  // namespace tracefold::cli
