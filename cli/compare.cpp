#include <iostream>

#include "analysis/compare/output.hpp"
#include "cli/command.hpp"
#include "cli/option_values.hpp"
#include "cli/say_each.hpp"
#include "model/support/error.hpp"

namespace tracefold::cli {
namespace {

constexpr std::size_t kComparedRows = 10;
constexpr int kOutsideTolerance = 1;

/// Nothing without --tolerance.
std::optional<comparing::Allowance> allowance_in(const Arguments& arguments) {
  const std::optional<double> tolerance = tolerance_in(arguments);
  const std::optional<Nanoseconds> slack = time_in(arguments, "--slack");
  if (tolerance)
    return comparing::Allowance{*tolerance, to_seconds(slack.value_or(0)), arguments.all("--region")};
  if (slack) throw Error{"--slack needs --tolerance"};
  if (!arguments.all("--region").empty()) throw Error{"--region needs --tolerance"};
  return std::nullopt;
}

int compare_runs(const Arguments& arguments) {
  using namespace comparing;
  refuse_together(arguments, "--csv", {"--json", "--top"});
  const std::optional<Allowance> allowance = allowance_in(arguments);
  const std::size_t rows = rows_in(arguments).value_or(kComparedRows);
  const Comparison comparison{MeasuredRun{arguments.text("A")}, MeasuredRun{arguments.text("B")}};
  View view{comparison.measure(arguments.has("--by") ? arguments.text("--by") : "time"), rows};
  if (arguments.has("--slack") && !view.measure.is_time()) throw Error{"--slack goes only with --by time"};
  if (allowance) view.verdict = judge(comparison, view.measure, *allowance);
  if (arguments.has("--csv")) {
    write_csv(std::cout, comparison, view);
    say_each(warnings_of(comparison), "warning: ");
    say_each(comparison.notes());
    if (view.verdict) say_each(sentences_on(*view.verdict, view.measure));
  } else if (arguments.has("--json")) {
    write_json(std::cout, comparison, view);
  } else {
    write_text(std::cout, comparison, view);
  }
  return view.verdict && !view.verdict->passes() ? kOutsideTolerance : 0;
}

}  // namespace

Command compare_command() {
  return {
      "compare",
      "Show what changed between two runs, by call path",
      "The runs may differ in format, build and ranks. --tolerance judges the net time, which is the slowest "
      "rank's without MPI_Init and MPI_Finalize. A faster B passes, and a run that is not complete gives "
      "status 2.",
      {{"A", "", "The run to compare against: an experiment directory, or any one of its files"},
       {"B", "", "The new run"},
       json_flag(),
       {"--csv", "", "Print all call paths as CSV and nothing else"},
       {"--top", "N", "Show N rows in each table, or all for 0 (default 10)"},
       {"--by", "NAME",
        "Rank and judge by this: time (default), visits, bytes_sent, bytes_received, other bytes or a "
        "counter"},
       {"--tolerance", "PERCENT", "Exit with status 1 if B takes more than A by over this, such as 5%"},
       {"--slack", "TIME", "With --tolerance, let a growth of up to this pass in any case, such as 50ms"},
       {"--region", "NAME", "With --tolerance, judge this region and not the run; may be repeated", true}},
      compare_runs};
}

}  // namespace tracefold::cli
