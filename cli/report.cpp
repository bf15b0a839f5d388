#include "analysis/report.hpp"

#include <iostream>

#include "analysis/hang_report.hpp"
#include "cli/command.hpp"
#include "cli/temporary_folder.hpp"
#include "model/error.hpp"
#include "runtime/journal/layout.hpp"
#include "runtime/recovery/recovery.hpp"

namespace tracefold::cli {
namespace {

constexpr std::size_t kDefaultRows = 40;

/// Of a job that has written no results: what its journal holds at this moment.
Report preview_of(const std::filesystem::path& directory) {
  const TemporaryFolder folder;
  journal::write_preview(directory, folder.path());
  return report_on(folder.path());
}

int report_where(const std::filesystem::path& run, bool as_json) {
  const std::optional<std::filesystem::path> unfinished = unfinished_directory(run);
  if (!unfinished) throw Error{run.string() + ": it has no journal, which only a running or killed job has"};
  if (journal::has_finished(*unfinished)) throw Error{run.string() + ": its job has finished"};
  const HangReport hang = explain_whereabouts(journal::read_whereabouts(*unfinished));
  if (as_json) {
    write_object(std::cout, json_of(hang));
  } else {
    write_text(std::cout, hang);
  }
  return 0;
}

int report(const Arguments& arguments) {
  const std::size_t rows = arguments.count("--top").value_or(kDefaultRows);
  const std::filesystem::path run = arguments.text("RUN");
  if (arguments.has("--where")) return report_where(run, arguments.has("--json"));
  const std::optional<std::filesystem::path> unfinished = unfinished_directory(run);
  std::optional<HangReport> hang;
  std::string problem;
  try {
    if (unfinished && !journal::has_finished(*unfinished))
      hang = explain_whereabouts(journal::read_whereabouts(*unfinished));
  } catch (const Error& error) {
    problem = error.what();
  }
  Report result = unfinished && !journal::has_results(*unfinished) ? preview_of(*unfinished) : report_on(run);
  if (!problem.empty())
    result.definitions.run.warnings.push_back("where the ranks are is not known: " + problem);
  if (arguments.has("--json")) {
    write_json(std::cout, result, hang ? &*hang : nullptr);
  } else {
    write_text(std::cout, result, rows == 0 ? SIZE_MAX : rows, hang ? &*hang : nullptr);
  }
  return 0;
}

}  // namespace

Command report_command() {
  return {
      "report",
      "Show where the time went",
      "Works on a profile, a trace or a folded trace. Exclusive time leaves out callees; counters include "
      "them. For a job that is running or was killed, it first shows what blocks it and where each rank is.",
      {run_argument(),
       json_flag(),
       {"--top", "N", "Show N regions in the table, or all for 0 (default 40)"},
       {"--where", "", "Show only where the ranks of an unfinished job are"}},
      report};
}

}  // namespace tracefold::cli
