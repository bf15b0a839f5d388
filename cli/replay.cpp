#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/process.hpp"
#include "format/run_files.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace tracefold::cli {
namespace {

/// As the replayer takes it.
std::string tolerance_of(const Arguments& arguments) {
  if (!arguments.has("--tolerance")) return "none";
  const std::string_view text = trimmed(arguments.text("--tolerance"));
  double percent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), percent, std::chars_format::fixed);
  if (error != std::errc{} || trimmed({end, text.end()}) != "%" || !std::isfinite(percent) || percent < 0) {
    throw Error{"--tolerance '" + arguments.text("--tolerance") +
                "' is not valid; use a percentage such as 5%"};
  }
  return std::string{text.begin(), end} + "e-2";
}

std::string library_of(const Arguments& arguments) {
  const std::vector<std::string> built = built_mpi_libraries();
  if (built.empty()) throw Error{"this Tracefold was built without MPI, and cannot replay"};
  std::string name = built.front();
  if (arguments.has("--mpi")) {
    name = lower_case(trimmed(arguments.text("--mpi")));
  } else if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) {
    name = "openmpi";
  } else if (std::getenv("PMI_RANK") != nullptr && has_adapter("mpich")) {
    name = "mpich";
  }
  if (std::ranges::find(built, name) == built.end())
    throw Error{"there is no replayer for the MPI library '" + name + "'; this build has " +
                joined(built, " and ")};
  return name;
}

int replay(const Arguments& arguments) {
  const std::string tolerance = tolerance_of(arguments);
  const std::string replayer = installed("lib/tracefold/replay-" + library_of(arguments));
  become({replayer, find_run_file(arguments.text("RUN"), {FileKind::Folded}).path,
          arguments.has("--json") ? "json" : "text", tolerance});
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Re-execute a folded trace, and compare the timing",
          "Start it on as many ranks as were recorded: mpirun -n 4 tracefold replay trace.tfold\n"
          "Times run from the end of MPI_Init to the start of MPI_Finalize.",
          {run_argument(),
           json_flag(),
           {"--tolerance", "PERCENT", "Exit with status 1 if the wall time differs by more, such as 5%"},
           {"--mpi", "NAME", "openmpi or mpich (default: that of the launcher)"}},
          replay};
}

}  // namespace tracefold::cli
