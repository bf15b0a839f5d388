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

bool is_about_mpi(const ElfImage::Reference& reference) {
  return reference.name.starts_with("MPI") || reference.name.starts_with("mpi");
}

bool defines_a_call(const ElfImage& image) {
  for (std::size_t index = 0; index < kCallCount; ++index) {
    const std::string_view name = row_at(index).call.name;
    if (image.find(name) != nullptr) return true;
  }
  return false;
}

bool came_with_program(Images images, const ElfImage& image) {
  return &image < std::to_address(first_images(images).end());
}

bool lies_behind(Images images, const ElfImage& image) {
  return &image > &own_image(images) && came_with_program(images, image);
}

}  // namespace

References::References(const ElfImage& image, std::span<const ElfImage::Reference> references, Images images)
    : image_{image},
      images_{images},
      order_{images, std::ranges::any_of(references, is_about_mpi) ? &image : nullptr} {
  const auto is_profiling_name = [](const ElfImage::Reference& reference) {
    return reference.name.starts_with("PMPI_");
  };
  if (is_mpi_library(image) || is_library_component(image)) {
    part_ = Part::Library;
  } else if (is_fortran_binding(image)) {
    part_ = Part::FortranBinding;
  } else if (!lies_behind(images, image) && std::ranges::any_of(references, is_profiling_name) &&
             defines_a_call(image)) {
    part_ = Part::ToolInFront;
  }
}

std::optional<void*> References::target_for(const ElfImage::Reference& reference) const {
  const std::string_view name = reference.name;
  if (part_ == Part::ToolInFront && name.starts_with('P')) return for_profiling_name(name.substr(1));
  if (part_ == Part::Program || part_ == Part::ToolInFront) return for_program(reference);
  const std::optional<std::size_t> index =
      index_of_call(name.substr(part_ == Part::FortranBinding && name.starts_with('P') ? 1 : 0));
  if (!index) return std::nullopt;
  if (part_ == Part::FortranBinding) {
    // Nearly every call converts handles, so those take the short way.
    const bool converts = name.ends_with("_f2c") || name.ends_with("_c2f");
    return converts ? std::nullopt : std::optional{entry_point(*index)};
  }
  const ElfImage* library = order_.first_to_define(kLibraryMark);
  void* const function = library == nullptr ? nullptr : library->find(name);
  return function == nullptr ? std::nullopt : std::optional{function};
}

std::optional<void*> References::for_program(const ElfImage::Reference& reference) const {
  if (!is_about_mpi(reference)) return std::nullopt;
  const ElfImage* provider = order_.first_to_define(reference.name);
  const std::optional<std::size_t> index = index_of_call(reference.name);
  if (!index) return provider == nullptr ? std::nullopt : for_name_not_in_table(reference.name, *provider);
  // The program asks in this way whether its library has the function.
  if (provider == nullptr) return reference.is_weak ? std::optional<void*>{nullptr} : std::nullopt;
  // The library is searched first if only a part of the program has Tracefold, and under RTLD_DEEPBIND.
  if (is_mpi_library(*provider) || lies_behind(images_, *provider)) return entry_point(*index);
  // A plugin keeps its own function of that name: a serial stand-in, a tool, or one that the library lacks.
  return came_with_program(images_, *provider) ? std::nullopt : std::optional{provider->find(reference.name)};
}

/// A tool's other local calls are its own business.
std::optional<void*> References::for_profiling_name(std::string_view name) const {
  const std::optional<std::size_t> index = index_of_call(name);
  if (!index || (row_at(*index).level != Level::Full && image_.find(name) == nullptr)) return std::nullopt;
  return entry_point(*index);
}

std::optional<void*> References::for_name_not_in_table(std::string_view name, const ElfImage& provider) {
  if (is_fortran_binding(provider)) {
    const std::optional<std::size_t> index = index_of_fortran_call(name);
    if (!index || row_at(*index).level == Level::Optional) return std::nullopt;
    return forwarder_for(row_at(*index).call, provider.find(name), Forwarding::Binding);
  }
  // A function of a newer library. Those in capitals are callbacks, which the library may know by address.
  const std::string text{name};
  if (!is_mpi_library(provider) || provider.find("P" + text) == nullptr ||
      std::ranges::none_of(name, ::islower))
    return std::nullopt;
  return forwarder_for({text.c_str(), RegionRole::Function}, provider.find(name), Forwarding::Opaque);
}

void* function_behind(Images images, const ElfImage* library, std::string_view name) {
  for (const ElfImage& image : first_images(images)) {
    if (&image == library) break;
    if (void* function = lies_behind(images, image) ? image.find(name) : nullptr) return function;
  }
  const ElfImage* provider =
      library != nullptr ? library : SearchOrder{images, nullptr}.first_to_define(name);
  if (void* function = provider == nullptr ? nullptr : provider->find(name)) return function;
  // Some of the library's functions may be in a file of their own.
  provider = SearchOrder{images, library}.first_to_define(name);
  return provider != nullptr && provider > &own_image(images) ? provider->find(name) : nullptr;
}

bool is_made_by_tool(const void* site, const void* adapter) {
  bool by_tool = false;
  with_loaded_images([&](Images images) {
    const ElfImage* caller = image_at(images, site);
    // After a tail call, the return address is in the adapter.
    by_tool = caller != nullptr &&
              (caller->contains(adapter) || (lies_behind(images, *caller) && !is_mpi_library(*caller) &&
                                             !is_fortran_binding(*caller) && defines_a_call(*caller)));
  });
  return by_tool;
}

std::optional<void*> looked_up_function(void* handle, const char* name) {
  const std::optional<std::size_t> index = index_of_call(name);
  if (!index) return std::nullopt;
  void* const found = real_dlsym()(handle, name);
  std::optional<void*> answer;
  bool exists = true;
  with_loaded_images([&](Images images) {
    const ElfImage* provider = image_at(images, found);
    // A tool behind Tracefold may ask for the library's function, and must not get itself.
    if (provider != nullptr && is_mpi_library(*provider) && function_behind(images, provider, name) == found)
      answer = entry_point(*index);
    exists = SearchOrder{images, nullptr}.first_to_define(name) != nullptr;
  });
  // Looking behind Tracefold fails as the program's own look-up would have, with an error to show.
  return exists ? answer : real_dlsym()(RTLD_NEXT, name);
}

}  // namespace tracefold::mpi
