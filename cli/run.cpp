#include <unistd.h>

#include <cstdlib>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/process.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli {
namespace {

void prepend_to(const char* variable, const std::string& entry) {
  const char* before = std::getenv(variable);
  setenv(variable, (before == nullptr || *before == 0 ? entry : entry + ":" + before).c_str(), 1);
}

int run(const Arguments& arguments) {
  if (arguments.rest.empty()) throw Error{"no program was given; see 'tracefold run --help'"};
  load_settings(environ);
  const std::filesystem::path library = installed("lib/libtracefold.so");
  if (library.string().find_first_of(":;") != std::string::npos) {
    throw Error{"the loader cannot preload " + library.string() + ", because of the ':' or ';' in its path"};
  }
  // LD_PRELOAD parts at spaces too; LD_LIBRARY_PATH does not.
  const bool has_space = library.string().find(' ') != std::string::npos;
  if (has_space) prepend_to("LD_LIBRARY_PATH", library.parent_path());
  prepend_to("LD_PRELOAD", has_space ? library.filename() : library);
  setenv(kRunPidVariable, std::to_string(getpid()).c_str(), 1);
  become(arguments.rest);
}

}  // namespace

Command run_command() {
  return {"run",
          "Record the MPI calls of an unmodified program",
          "Example: TRACEFOLD_MODE=folded mpirun -n 4 tracefold run lmp -in melt\n"
          "The program may be a script. It must load MPI as a shared library.",
          {},
          run,
          "The program and its arguments"};
}

}  // namespace tracefold::cli
