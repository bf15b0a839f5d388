#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/mpi_choice.hpp"
#include "cli/process.hpp"

namespace tracefold::cli {
namespace {

int start_calibration(const Arguments& arguments) {
  const std::string& path = arguments.required("-o,--output", "the machine file to write");
  become({installed("lib/tracefold/calibrate-" + mpi_library_for(arguments, "calibrate")), path,
          arguments.has("--json") ? "json" : "text"});
}

}  // namespace

Command calibrate_command() {
  return {"calibrate",
          "Measure this machine's network, for predict",
          "Start it on 2 or more ranks, each with a core: mpirun -n 2 tracefold calibrate -o machine.json\n"
          "To measure a cluster's network, put them on different nodes. Nothing is ever overwritten.",
          {{"-o,--output", "FILE", "The machine file to write"}, json_flag(), mpi_option()},
          start_calibration};
}

}  // namespace tracefold::cli
