#include "adapters/mpi/binding.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "adapters/mpi/adapter_interface.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/plugins.hpp"
#include "runtime/session.hpp"

namespace tracefold::mpi {
namespace {

constexpr int kMissingSymbolStatus = 127;

const void* module_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) == 0 ? nullptr : info.dli_fbase;
}

/// Also looks in libraries that were loaded privately, as Python's extensions are.
void* find_elsewhere(const char* symbol) {
  if (void* next = dlsym(RTLD_NEXT, symbol)) return next;
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(module->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string& path : paths) {
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    void* found = handle == nullptr ? nullptr : dlsym(handle, symbol);
    if (found != nullptr && module_of(found) != module_of(reinterpret_cast<void*>(&find_elsewhere)))
      return found;
    if (handle != nullptr) dlclose(handle);
  }
  return nullptr;
}

struct Library {
  void* handle = nullptr;
  AdapterEntry* adapter = nullptr;
};

/// Each family defines a symbol that its own mpi.h makes programs refer to.
std::string family_of(void* handle, const std::string& file) {
  if (dlsym(handle, "ompi_mpi_comm_world") != nullptr) return "openmpi";
  if (dlsym(handle, "MPIR_Dup_fn") != nullptr) return "mpich";
  throw Error{file + " is neither Open MPI nor of the MPICH family"};
}

Library find_library() {
  Dl_info info{};
  const void* init = find_elsewhere("PMPI_Init");
  if (init == nullptr || dladdr(init, &info) == 0) return {};  // A serial stand-in for MPI, if anything.
  // The adapter is linked to no MPI library, and takes its symbols from the one that the program uses.
  Library library{dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL), nullptr};
  try {
    library.adapter = reinterpret_cast<AdapterEntry*>(
        load_plugin(family_of(library.handle, info.dli_fname), kAdapterEntry));
  } catch (const Error& error) {
    Session::instance()->give_up(std::string{"nothing is recorded: "} + error.what());
  }
  return library;
}

}  // namespace

void* bind_call(int index, const char* name) noexcept {
  const OwnWork own_work;
  Session::create(environ);  // A library's constructor may call MPI before ours has run.
  static std::recursive_mutex mutex;
  static Library library;
  const std::scoped_lock lock{mutex};
  if (library.handle == nullptr) library = find_library();
  // The next MPI_ function rather than the PMPI_ one, so that another tool behind this one goes on working.
  if (void* real = find_elsewhere(name)) {
    void* wrapper = library.adapter == nullptr ? nullptr : library.adapter(mpi_host(), index, real);
    return wrapper == nullptr ? real : wrapper;
  }
  say(std::string{"the program called "} + name + ", which none of its libraries defines");
  _exit(kMissingSymbolStatus);
}

}  // namespace tracefold::mpi
