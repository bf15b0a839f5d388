#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/mpi_choice.hpp"
#include "cli/option_values.hpp"
#include "cli/process.hpp"
#include "format/run_files.hpp"
#include "model/text.hpp"
#include "replay/options.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

replay::Draws draws_of(const Arguments& arguments) {
  const std::string name =
      arguments.has("--draws") ? lower_case(trimmed(arguments.text("--draws"))) : "coupled";
  if (name == "coupled") return replay::Draws::Coupled;
  if (name == "independent") return replay::Draws::Independent;
  if (name == "averages") return replay::Draws::Averages;
  refuse_value(arguments, "--draws", "coupled, independent or averages");
}

replay::Options options_of(const Arguments& arguments) {
  replay::Options options{.as_json = arguments.has("--json"),
                          .seed = arguments.count("--seed").value_or(0),
                          .draws = draws_of(arguments),
                          .likely_rank = launcher_rank()};
  options.tolerance = tolerance_in(arguments);
  options.compute_scale = compute_scale_in(arguments).value_or(1);
  if (arguments.has("--io-dir")) {
    options.io_dir = arguments.text("--io-dir");
    if (std::error_code ignored; !std::filesystem::is_directory(options.io_dir, ignored))
      refuse_value(arguments, "--io-dir", "a directory that exists");
  }
  return options;
}

int start_replay(const Arguments& arguments) {
  replay::Options options = options_of(arguments);
  const std::string replayer = installed("lib/tracefold/replay-" + mpi_library_for(arguments, "replay"));
  options.path = find_run_file(arguments.text("RUN"), {FileKind::Folded}).path;
  std::vector<std::string> words = to_words(options);
  words.insert(words.begin(), replayer);
  become(words);
}

}  // namespace

Command replay_command() {
  return {
      "replay",
      "Re-execute a folded trace, and compare the timing",
      "Start it on as many ranks as were recorded: mpirun -n 4 tracefold replay trace.tfold\n"
      "Times run from the end of MPI_Init to the start of MPI_Finalize.",
      {run_argument(),
       json_flag(),
       {"--tolerance", "PERCENT", "Exit with status 1 if the wall time differs by more, such as 5%"},
       mpi_option(),
       compute_scale_option(),
       {"--io-dir", "DIR", "Replay MPI-IO too, on new files in this directory"},
       {"--seed", "NUMBER", "For drawing times from histograms (default 0)"},
       {"--draws", "HOW", "coupled, as the ranks were (default); or, to compare, independent or averages"}},
      start_replay};
}

}  // namespace tracefold::cli
