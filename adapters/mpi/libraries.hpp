// Which MPI library a process uses, and what to tell the user if it cannot be recorded.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "adapters/linking/elf_image.hpp"

namespace tracefold::mpi {

/// Tools and serial stand-ins have MPI_ functions too, but only a real library has this.
inline constexpr const char* kLibraryMark = "PMPI_Init";

inline bool is_mpi_library(const ElfImage& image) { return image.find(kLibraryMark) != nullptr; }

inline bool has_mpi_library(Images images) { return std::ranges::any_of(images, is_mpi_library); }
bool is_fortran_binding(const ElfImage& image);
/// One of the plugins that Open MPI is made of.
bool is_library_component(const ElfImage& image);

struct LoadedLibrary {
  const void* address;
  std::string path;    ///< Empty if it is part of the program.
  std::string family;  ///< The name of its adapter; empty if it is of no known family.
  std::string rival;   ///< The path of another MPI library in the process, if there is one.
};

/// The library that the code at `caller` reaches.
std::optional<LoadedLibrary> library_used_by(const void* caller);

/// For the end of MPI: warns if a Fortran binding was loaded and never passed through Tracefold.
void explain_unseen_binding();

/// For the end of the process: warns if it ran MPI and Tracefold did not see it start.
void explain_unseen_start() noexcept;

}  // namespace tracefold::mpi
