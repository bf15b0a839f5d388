#include "adapters/linking/stand_ins.hpp"

#include <cstring>
#include <map>

#include "adapters/mpi/libraries.hpp"

namespace tracefold {
namespace {

struct OfferedStandIn {
  StandIn stand_in;
  std::optional<bool> is_usable;
};

using OfferedStandIns = std::map<std::string_view, OfferedStandIn>;
constinit OfferedStandIns* offered_stand_ins = nullptr;

bool is_named_as_one_of(const ElfImage& image, std::initializer_list<std::string_view> openings) {
  return std::ranges::any_of(
      openings, [&](std::string_view opening) { return image.file_name().starts_with(opening); });
}

/// These also work outside MPI calls: while they are loaded, at the exit, and on threads of their own.
bool serves_mpi_library(const ElfImage& image) {
  return !image.path().empty() &&
         (mpi::is_mpi_library(image) || mpi::is_library_component(image) ||
          is_named_as_one_of(image, {"libopen-pal", "libopen-rte", "libmca_", "libpmi", "libhwloc", "libucs.",
                                     "libucm.", "libuct", "libucp.", "libfabric", "libpsm", "libinfinipath",
                                     "libibverbs", "librdmacm", "libmunge"}));
}

/// A program may have a function of its own that is called `write` or `truncate`, and takes anything. A
/// sanitizer or another tracer passes the call on, for which it needs dlsym.
bool means_what_the_c_library_does(const ElfImage& provider) {
  const auto is_dlsym = [](const char* name) { return std::strcmp(name, "dlsym") == 0; };
  return is_named_as_one_of(provider, {"libc.so", "libc-", "libpthread"}) ||
         (!provider.path().empty() && !provider.references(is_dlsym).empty());
}

bool find_real_function(const StandIn& wanted, Images images) {
  const ElfImage* const provider = first_to_define(first_images(images), wanted.name);
  if (provider == nullptr || provider != first_to_define(first_images(images), wanted.real_name) ||
      !means_what_the_c_library_does(*provider))
    return false;
  *wanted.real = provider->find(wanted.real_name);
  return true;
}

}  // namespace

void offer_stand_ins(std::span<const StandIn> offered) {
  if (offered_stand_ins == nullptr) offered_stand_ins = new OfferedStandIns;
  for (const StandIn& each : offered) offered_stand_ins->emplace(each.name, OfferedStandIn{each, {}});
}

bool has_stand_in(const char* name) {
  // Most names are long or of C++.
  constexpr std::size_t kLongest = 24;
  if (offered_stand_ins == nullptr || name[0] < '_' || name[1] == 'Z') return false;
  const std::size_t length = strnlen(name, kLongest);
  return length < kLongest && offered_stand_ins->contains({name, length});
}

std::optional<void*> stand_in_for(const ElfImage::Reference& reference, const ElfImage& image, Images images,
                                  std::optional<void*> target) {
  if (offered_stand_ins == nullptr || reference.is_defined_here || target) return target;
  const auto found = offered_stand_ins->find(reference.name);
  if (found == offered_stand_ins->end()) return target;
  auto& [wanted, is_usable] = found->second;
  if (!is_usable) is_usable = find_real_function(wanted, images);
  if (!*is_usable) return target;
  void* const own = wanted.for_mpi_library == wanted.for_program || !serves_mpi_library(image)
                        ? wanted.for_program
                        : wanted.for_mpi_library;
  return own != nullptr ? std::optional{own} : target;
}

}  // namespace tracefold
