// The other parts of Tracefold, found from where this program is, so that the tree can be moved.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tracefold::cli {

/// For the include path and the run path of users' programs. Unlike include/ and lib/, no other software is
/// in them.
inline constexpr const char* kIncludeFolder = "lib/tracefold/include";
inline constexpr const char* kRuntimeFolder = "lib/tracefold/runtime";
inline constexpr const char* kPythonFolder = "lib/tracefold/python";

/// `relative` is a path below the folder that holds bin/ and lib/. Throws if nothing is there.
std::filesystem::path installed(const std::filesystem::path& relative);

/// The folder for PYTHONPATH; empty if this cannot record Python.
std::filesystem::path python_packages();
bool has_adapter(const std::string& name);

/// Of "openmpi" and "mpich", those that have been built.
std::vector<std::string> built_mpi_libraries();

struct LeftOutPart {
  std::string name;
  std::string reason;
  std::string missing;  ///< What a user does not get.
};

/// The optional parts that this was configured without.
std::vector<LeftOutPart> left_out_parts();

}  // namespace tracefold::cli
