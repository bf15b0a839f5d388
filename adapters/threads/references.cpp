#include "adapters/threads/references.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "adapters/mpi/libraries.hpp"
#include "adapters/openmp/wrappers.hpp"
#include "adapters/pthread/wrappers.hpp"
#include "runtime/session.hpp"

namespace tracefold::threads {
namespace {

constinit std::atomic<bool> needs_own_journal = false;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [text](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_system_path(std::string_view path) {
  return starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/bin/", "/bin/"});
}

bool is_system_program() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return path != nullptr && is_system_path(path);
}

/// Its threads and locks are its own affair, wherever it is installed.
bool is_runtime(const ElfImage& image) {
  const std::string_view folder = image.path().substr(0, image.path().rfind('/'));
  return starts_with_any(
             image.file_name(),
             {"libc.so",  "libpthread",  "libgcc_s",    "libgfortran", "libflang",    "libifcore",
              "libgomp",  "libomp",      "libiomp",     "libasan",     "libtsan",     "liblsan",
              "libubsan", "libclang_rt", "libjemalloc", "libtcmalloc", "libopenblas", "libscipy_openblas",
              "libmkl_",  "libcuda",     "libpapi"}) ||
         folder.ends_with("/tracefold") || image.find("Py_Initialize") != nullptr ||
         mpi::is_library_component(image) || mpi::is_fortran_binding(image);
}

bool is_needed_by_mpi(const ElfImage& wanted, Images images) {
  std::vector<const ElfImage*> needed;
  for (const ElfImage& image : images) {
    if (!image.path().empty() && (mpi::is_mpi_library(image) || mpi::is_library_component(image)))
      needed.push_back(&image);
  }
  for (std::size_t next = 0; next < needed.size(); ++next) {
    if (needed[next] == &wanted) return true;
    for (const ElfImage& image : images) {
      if (needed[next]->needs(image) && std::ranges::count(needed, &image) == 0) needed.push_back(&image);
    }
  }
  return false;
}

}  // namespace

bool may_be_wrapped(const char* name) {
  if (name[0] != 'p' && name[0] != 'G' && name[0] != 'o' && (name[0] != '_' || name[1] != '_')) return false;
  return starts_with_any(name, {"pthread_", "GOMP_", "omp_", "__kmpc_"});
}

bool is_meant(Images images) {
  const bool has_mpi = std::ranges::any_of(images, mpi::is_mpi_library);
  needs_own_journal = !has_mpi;
  const char* const target = std::getenv(kRunPidVariable);
  const ElfImage& own = own_image(images);
  return has_mpi || (target != nullptr && target == std::to_string(getpid())) ||
         std::ranges::any_of(images, [&own](const ElfImage& image) { return image.needs(own); });
}

void keep_journal() noexcept {
  if (needs_own_journal.load(std::memory_order_relaxed) && needs_own_journal.exchange(false))
    Session::instance()->open_journal_if_alone();
}

bool References::is_of_program(std::string_view name) {
  // std::thread and std::condition_variable make their calls there, and libc++'s std::mutex too.
  if (image_.file_name().starts_with("libstdc++")) return !name.starts_with("pthread_mutex_");
  if (image_.file_name().starts_with("libc++.")) return true;
  if (!is_of_program_) {
    is_of_program_ =
        !is_runtime(image_) && (image_.needs(own_image(images_)) ||
                                (!is_system_path(image_.path()) && !is_needed_by_mpi(image_, images_)));
  }
  return *is_of_program_;
}

std::optional<void*> References::target_for(const ElfImage::Reference& reference) {
  const Session* const session = Session::instance();
  if (reference.is_defined_here || !may_be_wrapped(reference.name.data()) || session == nullptr ||
      !session->is_recording())
    return std::nullopt;
  if (!is_meant_) is_meant_ = is_meant(images_);
  if (!*is_meant_) return std::nullopt;

  void* wrapper = nullptr;
  if (reference.name.starts_with("pthread_")) {
    if (session->records_pthreads()) wrapper = pthreads::wrapper_of(reference.name);
    if (wrapper == nullptr || !is_of_program(reference.name)) return std::nullopt;
    pthreads::admit_main_thread(!is_system_program());
  } else if (session->records_openmp()) {
    if (!order_) order_.emplace(images_, &image_);
    if (const ElfImage* runtime = order_->first_to_define(reference.name))
      wrapper = openmp::wrapper_of(reference.name, *runtime);
  }
  return wrapper == nullptr ? std::nullopt : std::optional{wrapper};
}

}  // namespace tracefold::threads
