#include "adapters/mpi/references.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string>

#include "adapters/linking/redirect.hpp"
#include "adapters/mpi/call_table.hpp"
#include "adapters/mpi/entry_points.hpp"
#include "adapters/mpi/forwarders.hpp"
#include "adapters/mpi/libraries.hpp"
#include "mpi_calls/count.hpp"

namespace tracefold::mpi {
namespace {

bool is_named(const ElfImage& image, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(
      prefixes, [&image](std::string_view prefix) { return image.file_name().starts_with(prefix); });
}

bool is_fortran_binding(const ElfImage& image) {
  return is_named(image, {"libmpi_mpifh", "libmpi_usempi", "libmpichfort", "libmpifort"});
}

bool defines_a_call(const ElfImage& image) {
  for (std::size_t index = 0; index < kCallCount; ++index) {
    const std::string_view name = row_at(index).call.name;
    if (image.find(name) != nullptr) return true;
  }
  return false;
}

const ElfImage* other_to_define(Images images, const ElfImage* own, std::string_view name) {
  const ElfImage* first = first_to_define(images, name);
  return first != own ? first : first_to_define({own + 1, std::to_address(images.end())}, name);
}

}  // namespace

References::References(const ElfImage& image, std::span<const ElfImage::Reference> references, Images images,
                       Images first_images)
    : image_{image}, images_{images}, own_{image_at(images, entry_point(0))} {
  const auto refers_to = [references](std::string_view prefix) {
    return std::ranges::any_of(
        references, [prefix](const auto& reference) { return reference.name.starts_with(prefix); });
  };
  if (is_mpi_library(image) || is_named(image, {"mca_", "libmca_"})) {
    part_ = Part::Library;
  } else if (is_fortran_binding(image)) {
    part_ = Part::FortranBinding;
  } else if (&image < own_ && refers_to("PMPI_") && defines_a_call(image)) {
    part_ = Part::ToolInFront;
  } else if (refers_to("MPI_") && first_to_define(first_images, kLibraryMark) == nullptr &&
             nearest_to_define(images, image, kLibraryMark) == nullptr) {
    std::vector<ElfImage> others(images.begin(), images.end());
    others.erase(others.begin() + (own_ - images.data()));
    if (const ElfImage* found = nearest_to_define(others, image, "MPI_Comm_rank")) {
      stand_in_ = image_at(images, found->find("MPI_Comm_rank"));
      part_ = Part::SerialCode;
    }
  }
}

std::optional<void*> References::target_for(const ElfImage::Reference& reference) const {
  const std::string_view name = reference.name;
  if (part_ == Part::Program) return for_program(reference);
  if (part_ == Part::ToolInFront)
    return name.starts_with('P') ? for_profiling_name(name.substr(1)) : for_program(reference);
  const std::optional<std::size_t> index =
      index_of_call(name.substr(part_ == Part::FortranBinding && name.starts_with('P') ? 1 : 0));
  if (!index) return std::nullopt;
  if (part_ == Part::FortranBinding) {
    // Nearly every call converts handles, so those take the short way.
    const bool converts = name.ends_with("_f2c") || name.ends_with("_c2f");
    return converts ? std::nullopt : std::optional{entry_point(*index)};
  }
  const ElfImage* provider =
      part_ == Part::SerialCode ? stand_in_ : nearest_to_define(images_, image_, kLibraryMark);
  if (provider == nullptr) provider = first_to_define(images_, kLibraryMark);
  void* const function = provider == nullptr ? nullptr : provider->find(name);
  return function == nullptr ? std::nullopt : std::optional{function};
}

std::optional<void*> References::for_program(const ElfImage::Reference& reference) const {
  if (reference.is_defined_here) return std::nullopt;
  const std::optional<std::size_t> index = index_of_call(reference.name);
  if (!index) return for_name_not_in_table(reference.name);
  const ElfImage* provider = other_to_define(images_, own_, reference.name);
  // The program asks in this way whether its library has the function.
  if (provider == nullptr) return reference.is_weak ? std::optional<void*>{nullptr} : std::nullopt;
  // The library is searched first if only a part of the program has Tracefold, and under RTLD_DEEPBIND.
  return provider > own_ || is_mpi_library(*provider) ? std::optional{entry_point(*index)} : std::nullopt;
}

/// A tool's other local calls are its own business.
std::optional<void*> References::for_profiling_name(std::string_view name) const {
  const std::optional<std::size_t> index = index_of_call(name);
  if (!index || (row_at(*index).level != Level::Full && image_.find(name) == nullptr)) return std::nullopt;
  return entry_point(*index);
}

std::optional<void*> References::for_name_not_in_table(std::string_view name) const {
  const ElfImage* provider =
      name.starts_with("MPI") || name.starts_with("mpi") ? first_to_define(images_, name) : nullptr;
  if (provider == nullptr) return std::nullopt;
  if (is_fortran_binding(*provider)) {
    const std::optional<std::size_t> index = index_of_fortran_call(name);
    if (!index || row_at(*index).level == Level::Optional) return std::nullopt;
    return forwarder_for(row_at(*index).call, provider->find(name), Forwarding::Binding);
  }
  // A function of a newer library. Those in capitals are callbacks, which the library may know by address.
  const std::string text{name};
  if (!is_mpi_library(*provider) || provider->find("P" + text) == nullptr ||
      std::ranges::none_of(name, ::islower))
    return std::nullopt;
  return forwarder_for({text.c_str(), RegionRole::Function}, provider->find(name), Forwarding::Opaque);
}

std::optional<void*> looked_up_function(void* handle, const char* name) {
  const std::optional<std::size_t> index = index_of_call(name);
  if (!index) return std::nullopt;
  void* const found = real_dlsym()(handle, name);
  bool is_the_librarys = false;
  bool exists = false;
  with_loaded_images([&](Images images) {
    const ElfImage* provider = image_at(images, found);
    is_the_librarys = provider != nullptr && is_mpi_library(*provider);
    exists = other_to_define(images, image_at(images, entry_point(0)), name) != nullptr;
  });
  if (is_the_librarys) return entry_point(*index);
  // Looking behind Tracefold fails as the program's own look-up would have, with an error to show.
  return exists ? std::nullopt : std::optional{real_dlsym()(RTLD_NEXT, name)};
}

}  // namespace tracefold::mpi
