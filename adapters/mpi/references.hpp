#pragma once

#include <optional>

#include "adapters/linking/elf_image.hpp"

namespace tracefold::mpi {

/// Decides where one image's references to MPI functions should lead, so that each call of the program
/// passes through Tracefold once, and none of the library's own does.
class References {
 public:
  /// `first_images` came with the program, and are searched for every reference.
  References(const ElfImage& image, std::span<const ElfImage::Reference> references, Images images,
             Images first_images);

  /// Nothing if the reference is right as it is.
  [[nodiscard]] std::optional<void*> target_for(const ElfImage::Reference& reference) const;

 private:
  enum class Part : std::uint8_t {
    Program,
    Library,         ///< Calls MPI_ functions for its own ends, as in MPI-IO.
    FortranBinding,  ///< Calls C with the arguments converted, often through PMPI_.
    ToolInFront,     ///< Has MPI_ functions that are found before Tracefold's, and calls PMPI_.
    SerialCode,      ///< Was linked with a stand-in for MPI, and has to keep it if a real one comes.
  };

  [[nodiscard]] std::optional<void*> for_program(const ElfImage::Reference& reference) const;
  [[nodiscard]] std::optional<void*> for_profiling_name(std::string_view name) const;
  [[nodiscard]] std::optional<void*> for_name_not_in_table(std::string_view name) const;

  const ElfImage& image_;
  Images images_;
  const ElfImage* own_;
  const ElfImage* stand_in_ = nullptr;
  Part part_ = Part::Program;
};

/// What dlsym is to return for an MPI function, unless the C library may answer.
std::optional<void*> looked_up_function(void* handle, const char* name);

}  // namespace tracefold::mpi
