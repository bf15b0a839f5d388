#pragma once

#include <cstdint>
#include <optional>

#include "adapters/linking/elf_image.hpp"

namespace tracefold::mpi {

/// Decides where one image's references to MPI functions should lead, so that each call of the program
/// passes through Tracefold once, and none of the library's own does.
class References {
 public:
  References(const ElfImage& image, std::span<const ElfImage::Reference> references, Images images);

  /// Nothing if the reference is right as it is.
  [[nodiscard]] std::optional<void*> target_for(const ElfImage::Reference& reference) const;

 private:
  enum class Part : std::uint8_t {
    Program,
    Library,         ///< Calls MPI_ functions for its own ends, as in MPI-IO.
    FortranBinding,  ///< Calls C with the arguments converted, often through PMPI_.
    ToolInFront,     ///< Has MPI_ functions that are found before Tracefold's, and calls PMPI_.
  };

  [[nodiscard]] std::optional<void*> for_program(const ElfImage::Reference& reference) const;
  [[nodiscard]] std::optional<void*> for_profiling_name(std::string_view name) const;
  [[nodiscard]] static std::optional<void*> for_name_not_in_table(std::string_view name,
                                                                  const ElfImage& provider);

  const ElfImage& image_;
  Images images_;
  SearchOrder order_;
  Part part_ = Part::Program;
};

/// What an entry point is to pass its calls on to: a tool that came with the program and lies behind
/// Tracefold, so that it goes on working, or else the library. Null if there is no such function.
void* function_behind(Images images, const ElfImage* library, std::string_view name);

/// Whether a call from `site` is one with which a tool behind Tracefold carries out the program's call.
bool is_made_by_tool(const void* site, const void* adapter);

/// What dlsym is to return for an MPI function, unless the C library may answer.
std::optional<void*> looked_up_function(void* handle, const char* name);

}  // namespace tracefold::mpi
