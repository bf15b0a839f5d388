// Starts the measurement when the library is loaded, and ends it when the process exits.
#include "runtime/session.hpp"

namespace {

/// The C library passes these to every constructor.
[[gnu::constructor]] void at_load(int /*argc*/, char** /*argv*/, char** environment) {
  tracefold::Session::create(environment);
}

/// Runs after the program's exit handlers and static destructors, any of which may call MPI_Finalize.
[[gnu::destructor]] void at_exit() {
  if (tracefold::Session* session = tracefold::Session::instance()) session->finish_alone();
}

}  // namespace
