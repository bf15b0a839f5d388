// `tracefold analyze` becomes this under a launcher. The arguments are pairs of an option and its value.
#include <iostream>

#include "cli/analyze.hpp"
#include "cli/analyzer/world_team.hpp"
#include "runtime/messages.hpp"

int main(int argc, char** argv) {
  using namespace tracefold;
  cli::Arguments arguments;
  for (int word = 1; word + 1 < argc; word += 2) arguments.given[argv[word]] = argv[word + 1];
  MPI_Init(&argc, &argv);
  int status = 0;
  try {
    cli::WorldTeam team;
    // Under a launcher that does not suit the library, each process is alone, and one result is enough.
    if (team.size() > 1 || is_first_launched()) status = cli::analyze_together(team, arguments);
    if (!std::cout.flush()) throw system_failure("cannot write the output");
    // The others would spin in MPI_Finalize while the root works.
    broadcast(team, {});
    team.flush();
  } catch (const std::exception& error) {
    say(error.what());
    MPI_Abort(MPI_COMM_WORLD, kBadInputStatus);
  }
  MPI_Finalize();
  return status;
}
