#include "adapters/mpi/binding.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <string>

#include "adapters/mpi/adapter_interface.hpp"
#include "adapters/mpi/call_table.hpp"
#include "adapters/mpi/forwarders.hpp"
#include "adapters/mpi/libraries.hpp"
#include "adapters/mpi/references.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/plugins.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::mpi {
namespace {

constexpr int kMissingSymbolStatus = 127;

struct Library {
  const void* address = nullptr;
  Adapter* adapter = nullptr;
};

Adapter* adapter_for(const LoadedLibrary& library) {
  if (library.family.empty()) throw Error{library.path + " is neither Open MPI nor of the MPICH family"};
  Adapter* adapter = reinterpret_cast<AdapterEntry*>(load_plugin(library.family, kAdapterEntry))(
      mpi_host(), is_made_by_tool);
  if (const std::string objection = adapter->objection(); !objection.empty()) throw Error{objection};
  return adapter;
}

/// Null if there is at most a serial stand-in for MPI.
///
/// It takes no lock, since a constructor that holds the loader's may call MPI. Threads that race here
/// arrive at the same library.
const Library* open_library(const void* caller) {
  static constinit std::atomic<const Library*> opened = nullptr;
  if (const Library* library = opened) return library;
  const std::optional<LoadedLibrary> loaded = library_used_by(caller);
  if (!loaded) return nullptr;
  if (!loaded->rival.empty() && is_first_launched()) {
    say("warning: the program has loaded two MPI libraries, " + loaded->path + " and " + loaded->rival +
        ". All calls go to the first, so any that were compiled for the second will fail");
  }
  // The adapter is linked to no MPI library, and takes its symbols from the one that the program uses.
  dlopen(loaded->path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  auto* library = new Library{loaded->address};
  try {
    library->adapter = adapter_for(*loaded);
  } catch (const Error& error) {
    Session::instance()->give_up(std::string{"nothing is recorded: "} + error.what());
  }
  return opened = library;
}

int answer_no(int* flag) { return *flag = 0; }

}  // namespace

Adapter* adapter_used_by(const void* caller) noexcept {
  const OwnWork own_work;
  const Library* library = open_library(caller);
  return library == nullptr ? nullptr : library->adapter;
}

Binding bind_call(std::size_t index, const void* caller) noexcept {
  const OwnWork own_work;
  Session::create(environ);  // A library's constructor may call MPI before ours has run.
  const Library* library = open_library(caller);
  const CallRow& row = row_at(index);
  const std::string_view name = row.call.name;
  void* real = nullptr;
  with_loaded_images([&](Images images) {
    real = function_behind(images, library == nullptr ? nullptr : image_at(images, library->address), name);
  });
  if (real == nullptr) {
    // A constructor that asks whether there is MPI finds this function before its reference is corrected.
    if (name == "MPI_Initialized" || name == "MPI_Finalized")
      return {reinterpret_cast<void*>(&answer_no), false};
    say("the program called " + std::string{name} + ", which none of its libraries defines");
    _exit(kMissingSymbolStatus);
  }
  if (row.call.milestone == LibraryCall::Milestone::EndsMpi) explain_unseen_binding();
  if (library == nullptr || library->adapter == nullptr ||
      (row.level == Level::Optional && !Session::instance()->times_mpi_clock()))
    return {real, true};
  if (void* wrapper = library->adapter->wrap(index, row.call, real)) return {wrapper, true};
  return {forwarder_for(row.call, real, row.level == Level::Full ? Forwarding::Opaque : Forwarding::Timed),
          true};
}

}  // namespace tracefold::mpi
