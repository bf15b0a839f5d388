#include "adapters/linking/stand_ins.hpp"

#include <cstring>
#include <map>

#include "adapters/mpi/libraries.hpp"

namespace tracefold {
namespace {

struct OfferedStandIn {
  StandIn stand_in;
  std::optional<void*> original;  ///< Once it was looked for. Null if the stand-in is not to be used.
};

using OfferedStandIns = std::map<std::string_view, OfferedStandIn>;
constinit OfferedStandIns* offered_stand_ins = nullptr;

/// These also work outside MPI calls: while they are loaded, at the exit, and on threads of their own.
bool serves_mpi_library(const ElfImage& image) {
  return !image.path().empty() &&
         (mpi::is_mpi_library(image) || mpi::is_library_component(image) ||
          image.is_named({"libopen-pal", "libopen-rte", "libmca_", "libpmi", "libhwloc", "libucs.", "libucm.",
                          "libuct", "libucp.", "libfabric", "libpsm", "libinfinipath", "libibverbs",
                          "librdmacm", "libmunge"}));
}

/// A program may have a function of its own that is called `write` or `truncate`, and takes anything. A
/// sanitizer or another tracer passes the call on, for which it needs dlsym.
bool means_what_the_c_library_does(const ElfImage& provider) {
  const auto is_dlsym = [](const char* name) { return std::strcmp(name, "dlsym") == 0; };
  return provider.is_named({"libc.so", "libc-", "libpthread"}) ||
         (!provider.path().empty() && !provider.references(is_dlsym).empty());
}

/// Returns what the name itself stands for.
void* find_real_function(const StandIn& wanted, Images images) {
  const ElfImage* const provider = first_to_define(first_images(images), wanted.name);
  if (provider == nullptr || provider != first_to_define(first_images(images), wanted.real_name) ||
      !means_what_the_c_library_does(*provider))
    return nullptr;
  *wanted.real = provider->find(wanted.real_name);
  return provider->find(wanted.name);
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

std::optional<void*> stand_in_for(const ElfImage::Reference& reference, const ElfImage& image,
                                  Images images) {
  if (offered_stand_ins == nullptr || reference.is_defined_here) return std::nullopt;
  const auto found = offered_stand_ins->find(reference.name);
  if (found == offered_stand_ins->end()) return std::nullopt;
  auto& [wanted, original] = found->second;
  if (!original) original = find_real_function(wanted, images);
  // Any other address is one that the program has stored, or its own stub, which leads here anyway.
  if (*original == nullptr || (!reference.is_only_called && *reference.slot != *original))
    return std::nullopt;
  void* const own = wanted.for_mpi_library == wanted.for_program || !serves_mpi_library(image)
                        ? wanted.for_program
                        : wanted.for_mpi_library;
  return own != nullptr ? std::optional{own} : std::nullopt;
}

void redirect_stored_addresses(const ElfImage& image, Images images) {
  if (offered_stand_ins == nullptr) return;
  for (const ElfImage::Reference& reference : image.stored_addresses(has_stand_in)) {
    if (const std::optional<void*> target = stand_in_for(reference, image, images))
      image.overwrite(reference.slot, *target);
  }
}

}  // namespace tracefold
