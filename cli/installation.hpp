// The other parts of Tracefold, found from where this program is, so that the tree can be moved.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tracefold::cli {

/// `relative` is a path below the folder that holds bin/ and lib/. Throws if nothing is there.
std::filesystem::path installed(const std::filesystem::path& relative);

/// The folder for PYTHONPATH; empty if this was built without Python.
std::filesystem::path python_packages();
bool has_adapter(const std::string& name);

/// Of "openmpi" and "mpich", those that have been built.
std::vector<std::string> built_mpi_libraries();

}  // namespace tracefold::cli
