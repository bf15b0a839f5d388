#include "analysis/report/report.hpp"

#include <iostream>

#include "analysis/hangs/hang_report.hpp"
#include "analysis/report/output.hpp"
#include "cli/command.hpp"
#include "cli/option_values.hpp"
#include "cli/report_page.hpp"
#include "cli/scratch_folder.hpp"
#include "model/support/error.hpp"
#include "model/support/text.hpp"
#include "runtime/journal/layout.hpp"
#include "runtime/messages.hpp"
#include "runtime/recovery/recovery.hpp"

namespace tracefold::cli {
namespace {

constexpr std::size_t kDefaultRows = 40;

/// Of a job that has written no results: what its journal holds at this moment.
Report preview_of(const std::filesystem::path& directory) {
  const ScratchFolder folder;
  journal::write_preview(directory, folder.path());
  Report report = report_on(folder.path());
  report.mpi.source = (directory / kJournalName).string();
  return report;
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

/// Nothing without --csv.
std::optional<reporting::CsvTable> csv_table_in(const Arguments& arguments) {
  if (const auto table = choice_in(arguments, "--table", {"ranks", "sites", "matrix", "sizes", "files"}))
    return static_cast<reporting::CsvTable>(1 + *table);
  return arguments.has("--csv") ? std::optional{reporting::CsvTable::Profile} : std::nullopt;
}

void check_combination(const Arguments& arguments) {
  refuse_together(arguments, "--csv", {"--json", "--top"});
  refuse_together(arguments, "--table", {"--tree", "--by-rank", "--metric"});
  refuse_together(arguments, "--where", {"--csv", "--tree", "--by-rank", "--metric"});
  refuse_together(arguments, "--html", {"--json", "--csv", "--tree", "--top", "--metric", "--where"});
  for (const char* option : {"--ranks", "--from", "--to-time"}) {
    if (arguments.has(option) && !arguments.has("--html")) throw Error{std::string{option} + " needs --html"};
  }
  if (arguments.has("--table") && !arguments.has("--csv")) throw Error{"--table needs --csv"};
  if (arguments.has("--by-rank") && !arguments.has("--csv") && !arguments.has("--json"))
    throw Error{"--by-rank needs --csv or --json"};
}

/// A CSV file has no place for them.
void say_warnings(const Report& report, reporting::CsvTable table) {
  if (!report.definitions.run.complete) say("warning: the run's data is not complete");
  for (const std::string& warning : report.definitions.run.warnings) say("warning: " + printable(warning));
  const bool is_by_rank = table == reporting::CsvTable::Profile || table == reporting::CsvTable::MpiRanks;
  for (const std::string& note : is_by_rank ? report.profile.doubts() : report.mpi.notes)
    say(printable(note));
}

int report(const Arguments& arguments) {
  check_combination(arguments);
  if (arguments.has("--html")) return report_page(arguments);
  const std::optional<reporting::CsvTable> table = csv_table_in(arguments);
  const std::size_t rows = rows_in(arguments).value_or(kDefaultRows);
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
  const reporting::View view{
      arguments.has("--tree") ? reporting::Sheet::Layout::Tree : reporting::Sheet::Layout::Flat,
      arguments.has("--by-rank"),
      rows,
      {result.definitions, arguments.all("--metric")}};
  if (table) {
    write_csv(std::cout, result, view, *table);
    say_warnings(result, *table);
  } else if (arguments.has("--json")) {
    write_json(std::cout, result, view, hang ? &*hang : nullptr);
  } else {
    write_text(std::cout, result, view, hang ? &*hang : nullptr);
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
       {"--tree", "", "Show call paths, and not regions"},
       {"--metric", "NAME=FORMULA", "Add a column such as 'rate=bytes/time'; may be repeated", true},
       {"--top", "N", "Show N rows of the profile and N/4 of the other tables, or all for 0 (default 40)"},
       {"--csv", "", "Print the whole profile as CSV and nothing else"},
       {"--table", "NAME",
        "With --csv, print this table instead: MPI's ranks, sites, matrix or sizes; or files"},
       {"--by-rank", "", "With --csv or --json, give each rank's own rows"},
       {"--html", "FILE", "Write one page with all views to this new file, and print nothing"},
       {"--ranks", "LIST", "With --html, a timeline of only these ranks, such as 0,4-7"},
       {"--from", "TIME", "With --html, a timeline from this time on, such as 2.5 or 250ms"},
       {"--to-time", "TIME", "With --html, a timeline up to this time"},
       {"--where", "", "Show only where the ranks of an unfinished job are"}},
      report};
}

}  // namespace tracefold::cli
