#include "adapters/mpi/binding.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <mutex>
#include <string>

#include "adapters/linking/redirect.hpp"
#include "adapters/mpi/adapter_interface.hpp"
#include "adapters/mpi/call_table.hpp"
#include "adapters/mpi/forwarders.hpp"
#include "adapters/mpi/libraries.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/plugins.hpp"
#include "runtime/session.hpp"

namespace tracefold::mpi {
namespace {

constexpr int kMissingSymbolStatus = 127;

struct Library {
  void* handle = nullptr;
  Adapter* adapter = nullptr;
};

Adapter* adapter_for(const LoadedLibrary& library) {
  if (library.family.empty()) throw Error{library.path + " is neither Open MPI nor of the MPICH family"};
  Adapter* adapter = reinterpret_cast<AdapterEntry*>(load_plugin(library.family, kAdapterEntry))(mpi_host());
  if (const std::string objection = adapter->objection(); !objection.empty()) throw Error{objection};
  return adapter;
}

Library open_library(const void* caller) {
  const std::optional<LoadedLibrary> loaded = library_used_by(caller);
  if (!loaded) return {};  // A serial stand-in for MPI, if anything.
  if (!loaded->rival.empty() && is_first_launched()) {
    say("warning: the program has loaded two MPI libraries, " + loaded->path + " and " + loaded->rival +
        ". All calls go to the first, so any that were compiled for the second will fail");
  }
  // The adapter is linked to no MPI library, and takes its symbols from the one that the program uses.
  Library library{dlopen(loaded->path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL), nullptr};
  try {
    library.adapter = adapter_for(*loaded);
  } catch (const Error& error) {
    Session::instance()->give_up(std::string{"nothing is recorded: "} + error.what());
  }
  return library;
}

/// The next MPI_ function rather than the PMPI_ one, so that another tool behind this one goes on working.
void* real_function(const Library& library, const char* name) {
  void* real = real_dlsym()(RTLD_NEXT, name);
  if (real == nullptr && library.handle != nullptr) real = real_dlsym()(library.handle, name);
  dlerror();  // A failed look-up is no business of the program's.
  if (real != nullptr || library.handle != nullptr) return real;
  with_loaded_images([&](Images images) {
    for (const ElfImage& image : images) {
      if (real == nullptr && !image.contains(&kMissingSymbolStatus)) real = image.find(name);
    }
  });
  return real;
}

}  // namespace

void* bind_call(std::size_t index, const void* caller) noexcept {
  const OwnWork own_work;
  Session::create(environ);  // A library's constructor may call MPI before ours has run.
  static constinit std::recursive_mutex mutex;
  static constinit Library library;
  const std::scoped_lock lock{mutex};
  if (library.handle == nullptr) library = open_library(caller);
  const CallRow& row = row_at(index);
  void* const real = real_function(library, row.call.name);
  if (real == nullptr) {
    say(std::string{"the program called "} + row.call.name + ", which none of its libraries defines");
    _exit(kMissingSymbolStatus);
  }
  if (library.adapter == nullptr || (row.level == Level::Optional && !Session::instance()->times_mpi_clock()))
    return real;
  if (void* wrapper = library.adapter->wrap(index, row.call, real)) return wrapper;
  return forwarder_for(row.call, real, row.level == Level::Full ? Forwarding::Opaque : Forwarding::Timed);
}

}  // namespace tracefold::mpi
