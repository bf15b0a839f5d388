#include "adapters/threads/references.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "adapters/mpi/libraries.hpp"
#include "adapters/openmp/wrappers.hpp"
#include "adapters/pthread/wrappers.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::threads {
namespace {

constinit std::atomic<bool> needs_own_journal = false;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [text](std::string_view prefix) { return text.starts_with(prefix); });
}

bool has_wrapped_prefix(std::string_view name) {
  return starts_with_any(name, {"pthread_", "GOMP_", "omp_", "__kmpc_"});
}

bool is_system_path(std::string_view path) {
  return starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/bin/", "/bin/"});
}

bool is_part_of_tracefold(std::string_view path) {
  return path.find("/lib/tracefold/") != std::string_view::npos;
}

std::string_view program_path() {
  const auto* const path = std::bit_cast<const char*>(getauxval(AT_EXECFN));
  return path == nullptr ? "" : path;
}

/// Its threads and locks are its own affair, wherever it is installed.
bool is_runtime(const ElfImage& image) {
  return image.is_named(
             {"libc.so",  "libpthread",  "libgcc_s",    "libgfortran", "libflang",    "libifcore",
              "libgomp",  "libomp",      "libiomp",     "libasan",     "libtsan",     "liblsan",
              "libubsan", "libclang_rt", "libjemalloc", "libtcmalloc", "libopenblas", "libscipy_openblas",
              "libmkl_",  "libcuda",     "libpapi"}) ||
         is_part_of_tracefold(image.path()) || image.find("Py_Initialize") != nullptr ||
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
  return has_wrapped_prefix(name);
}

bool is_meant(Images images) {
  if (is_part_of_tracefold(program_path())) return false;  // A replay is to look like its program.
  const bool has_mpi = mpi::has_mpi_library(images);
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

bool admit_thread() noexcept {
  constexpr std::uint64_t kMostThreads = 10'000;
  static constinit std::atomic<std::uint64_t> admitted = 0;
  if (admitted.load(std::memory_order_relaxed) > kMostThreads) return false;
  const std::uint64_t before = admitted++;
  if (before == kMostThreads) {
    const OwnWork own_work;
    Session::instance()->note_loss(
        "a process has started over 10,000 threads; the OpenMP constructs, pthread calls and samples of "
        "later ones are missing");
  }
  return before < kMostThreads;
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
  if (reference.is_defined_here || !has_wrapped_prefix(reference.name) || session == nullptr ||
      !session->is_recording())
    return std::nullopt;
  if (!is_meant_) is_meant_ = is_meant(images_);
  if (!*is_meant_) return std::nullopt;

  void* wrapper = nullptr;
  if (reference.name.starts_with("pthread_")) {
    if (session->records_pthreads()) wrapper = pthreads::wrapper_of(reference.name);
    if (wrapper == nullptr || !is_of_program(reference.name)) return std::nullopt;
    pthreads::admit_main_thread(!is_system_path(program_path()));
  } else if (session->records_openmp()) {
    if (!order_) order_.emplace(images_, &image_);
    if (const ElfImage* runtime = order_->first_to_define(reference.name))
      wrapper = openmp::wrapper_of(reference.name, *runtime);
  }
  return wrapper == nullptr ? std::nullopt : std::optional{wrapper};
}

}  // namespace tracefold::threads
