#include "adapters/mpi/libraries.hpp"

#include <algorithm>

#include "adapters/linking/redirect.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"
#include "runtime/symbols/debug_file.hpp"

namespace tracefold::mpi {
namespace {

/// Each family defines a symbol that its own mpi.h makes programs refer to.
std::string family_of(const ElfImage& library) {
  if (library.find("ompi_mpi_comm_world") != nullptr) return "openmpi";
  return library.find("MPIR_Dup_fn") != nullptr ? "mpich" : "";
}

bool has_started_mpi() {
  void* initialized = nullptr;
  with_loaded_images([&initialized](Images images) {
    if (const ElfImage* library = first_to_define(images, kLibraryMark))
      initialized = library->find("PMPI_Initialized");
  });
  int flag = 0;
  // This is the one question that may be put to MPI at any time.
  if (initialized != nullptr) reinterpret_cast<int (*)(int*)>(initialized)(&flag);
  return flag != 0;
}

}  // namespace

bool is_fortran_binding(const ElfImage& image) {
  return image.is_named({"libmpi_mpifh", "libmpi_usempi", "libmpichfort", "libmpifort"});
}

bool is_library_component(const ElfImage& image) { return image.is_named({"mca_", "libmca_"}); }

std::optional<LoadedLibrary> library_used_by(const void* caller) {
  std::optional<LoadedLibrary> used;
  with_loaded_images([&](Images images) {
    const ElfImage* library = SearchOrder{images, image_at(images, caller)}.first_to_define(kLibraryMark);
    if (library == nullptr) return;
    used = {library->find(kLibraryMark), std::string{library->path()}, family_of(*library), {}};
    for (const ElfImage& other : images) {
      if (&other != library && is_mpi_library(other)) used->rival = other.path();
    }
  });
  return used;
}

void explain_unseen_binding() {
  with_loaded_images([](Images images) {
    if (std::ranges::any_of(images, [](const ElfImage& image) {
          return is_fortran_binding(image) && !was_redirected(image);
        })) {
      Session::instance()->note_unrecorded_messages(
          "Fortran's MPI calls may be missing, because its binding came with a plugin that was never asked "
          "for a symbol; link the program with the binding");
    }
  });
}

void explain_unseen_start() noexcept {
  Session& session = *Session::instance();
  if (session.has_joined() || !session.is_recording()) return;
  const OwnWork own_work;
  FirstFailure{}.attempt([&session] {
    const std::string consequence =
        ", so its messages are not recorded and each process has results of its own";
    if (launcher_rank() && DebugFile{"/proc/thread-self/exe"}.has_function(kLibraryMark)) {
      session.note_split_job("the program has MPI linked in statically" + consequence +
                             "; link it with the shared library");
    } else if (has_started_mpi()) {
      session.note_split_job("the program started MPI out of Tracefold's sight" + consequence +
                             "; it may call PMPI_Init, use a binding that does, or load its instrumented "
                             "part later (use 'tracefold run')");
    }
  });
}

}  // namespace tracefold::mpi
