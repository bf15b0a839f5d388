#include <iostream>

#include "analysis/scaling/output.hpp"
#include "cli/command.hpp"
#include "cli/new_output.hpp"
#include "cli/option_values.hpp"
#include "cli/say_each.hpp"
#include "format/file.hpp"
#include "model/support/error.hpp"
#include "model/support/text.hpp"

namespace tracefold::cli {
namespace {

constexpr std::size_t kScaledRegions = 10;

int study_scaling(const Arguments& arguments) {
  refuse_together(arguments, "--csv", {"--json", "--top"});
  const std::optional<std::size_t> table =
      choice_in(arguments, "--table", {"points", "runs", "fits", "regions"});
  if (table && !arguments.has("--csv")) throw Error{"--table needs --csv"};
  const std::size_t rows = rows_in(arguments).value_or(kScaledRegions);
  std::optional<NewOutput> plot;
  if (arguments.has("--plot")) {
    if (!lower_case(arguments.text("--plot")).ends_with(".svg"))
      refuse_value(arguments, "--plot", "the name of a new file that ends in .svg");
    plot.emplace(arguments.text("--plot"), NewOutput::Kind::File);
  }

  const scaling::Study study = scaling::study_of(arguments.all("RUN"), arguments.has("--weak"));
  if (plot) {
    plot->write([&study](const std::filesystem::path& draft) {
      OutputFile file{draft};
      file.write(as_bytes(plots_of(study)));
      file.commit();
    });
  }
  if (arguments.has("--csv")) {
    write_csv(std::cout, study, static_cast<scaling::CsvTable>(table.value_or(0)));
    say_each(study.warnings, "warning: ");
    say_each(study.notes);
  } else if (arguments.has("--json")) {
    write_json(std::cout, study);
  } else {
    write_text(std::cout, study, rows);
  }
  return 0;
}

}  // namespace

Command scaling_command() {
  return {
      "scaling",
      "Show how a program scales, from runs at several rank counts",
      "Runs of one size are repeats, of which the median counts. The smallest size is the baseline. Times "
      "leave out MPI_Init and MPI_Finalize.",
      {{"RUN", "", "Experiment directories, or any one file of each", true},
       {"--weak", "", "The problem grows in step with the ranks"},
       json_flag(),
       {"--csv", "", "Print a row for each size as CSV, and nothing else"},
       {"--table", "NAME", "With --csv, print this table: points (default), runs, fits or regions"},
       {"--plot", "FILE", "Also write plots to this new .svg file"},
       {"--top", "N", "Show N regions, or all that lose time for 0 (default 10)"}},
      study_scaling};
}

}  // namespace tracefold::cli
