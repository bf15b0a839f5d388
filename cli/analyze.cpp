#include "cli/analyze.hpp"

#include <cstdlib>
#include <iostream>

#include "analysis/explain/output.hpp"
#include "cli/installation.hpp"
#include "cli/mpi_choice.hpp"
#include "cli/new_output.hpp"
#include "cli/option_values.hpp"
#include "cli/process.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

constexpr std::size_t kAnalyzedRows = 10;

bool has_company() {
  const char* const tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return launcher_size() > 1 || (tasks != nullptr && std::string_view{tasks} != "1");
}

int start_analysis(const Arguments& arguments) {
  if (!has_company() || built_mpi_libraries().empty()) {
    SoloTeam alone;
    return !has_company() || is_first_launched() ? analyze_together(alone, arguments) : 0;
  }
  std::vector<std::string> words{installed("lib/tracefold/analyze-" + mpi_library_for(arguments, "analyze"))};
  for (const auto& [name, value] : arguments.given) {
    words.push_back(name);
    words.push_back(value);
  }
  become(words);
}

}  // namespace

int analyze_together(Team& team, const Arguments& arguments) {
  std::size_t rows = 0;
  std::optional<NewOutput> cube;
  std::optional<Analyzer> analyzer;
  std::string failure;
  try {
    rows = rows_in(arguments).value_or(kAnalyzedRows);
    if (arguments.has("--cube") && team.is_root())
      cube.emplace(arguments.text("--cube"), NewOutput::Kind::File);
    analyzer.emplace(arguments.text("RUN"));
    if (cube) analyzer->require_timestamps();
  } catch (const Error& error) {
    failure = error.what();
  }
  const std::vector<Bytes> failures = gather(team, as_bytes(failure));
  const auto first = std::ranges::find_if(failures, [](const Bytes& text) { return !text.empty(); });
  if (first != failures.end()) say(as_text(*first));
  if (!all_agree(team, failure.empty()) || !analyzer) return kBadInputStatus;

  const Analysis analysis = analyzer->run(team);
  if (!team.is_root()) return 0;
  if (cube) cube->write([&](const std::filesystem::path& draft) { write_cube(draft, analysis); });
  if (arguments.has("--json")) {
    write_json(std::cout, analysis);
  } else {
    write_text(std::cout, analysis, rows);
  }
  return 0;
}

Command analyze_command() {
  return {
      "analyze",
      "Explain a run: who waited, why, and what would help",
      "Waits and their causes need timestamps: TRACEFOLD_MODE=trace, or folded with TRACEFOLD_TIMING=exact.\n"
      "Under a launcher, any number of processes share the work: mpirun -n 8 tracefold analyze RUN",
      {run_argument(),
       json_flag(),
       {"--cube", "FILE", "Also write the results as a .cubex, with Scalasca's metric names"},
       {"--top", "N", "Show N rows in each table, or all for 0 (default 10)"},
       mpi_option()},
      start_analysis};
}

}  // namespace tracefold::cli
