// Starts the measurement when the library is loaded, and ends it when the process exits.
#include <cstdlib>

#include "adapters/io/watching.hpp"
#include "adapters/linking/code_survey.hpp"
#include "adapters/linking/redirect.hpp"
#include "adapters/mpi/call_table.hpp"
#include "adapters/mpi/libraries.hpp"
#include "adapters/sampling/sampler.hpp"
#include "runtime/hooks/file_watcher.hpp"
#include "runtime/session/session.hpp"

namespace {

using namespace tracefold;

/// The C library passes these to every constructor.
[[gnu::constructor]] void at_load(int /*argc*/, char** /*argv*/, char** environment) {
  Session::create(environment);
  io::start_watching_files();
  sampling::prepare();
  start_redirecting();
  Session::instance()->find_code_with({count_of_loads, look_at_loaded_code, mpi::all_calls()});
  notice_new_libraries();
  sampling::start();
}

void finish(int /*status*/, void* /*unused*/) {
  mpi::explain_unseen_start();
  if (FileWatcher* const watcher = file_watcher) watcher->settle();
  Session::instance()->finish_alone();
}

/// Exit handlers and destructors may call MPI_Finalize, and those of shared libraries run after this one.
/// A handler that is added now runs after all of them.
[[gnu::destructor]] void at_exit() {
  if (Session::instance() != nullptr && on_exit(finish, nullptr) != 0) finish(0, nullptr);
}

}  // namespace
