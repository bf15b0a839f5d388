#include "analysis/export/cube_export.hpp"
#include "analysis/export/otf2_export.hpp"
#include "analysis/flows/perfetto_export.hpp"
#include "cli/command.hpp"
#include "cli/new_output.hpp"
#include "cli/selection_options.hpp"
#include "format/file.hpp"
#include "model/support/text.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

int export_run(const Arguments& arguments) {
  const std::string format = lower_case(trimmed(arguments.required("--to", "otf2, cube or perfetto")));
  if (format != "otf2" && format != "cube" && format != "perfetto")
    throw Error{"--to '" + arguments.text("--to") + "' is not valid; use otf2, cube or perfetto"};
  const bool to_otf2 = format == "otf2";
  const SelectionOptions options{arguments};
  if (format == "cube" && options.any())
    throw Error{"--ranks, --from and --to-time work only with --to otf2 or perfetto"};
  const NewOutput output{arguments.required("-o,--output", "where to write"),
                         to_otf2 ? NewOutput::Kind::Archive : NewOutput::Kind::File};

  const OpenTrace trace = open_trace(arguments.text("RUN"),
                                     to_otf2 || options.any() ? otf2::Detail::Records : otf2::Detail::Events);
  const Definitions& definitions = trace.events->definitions();
  const Selection selection = naming_file(trace.file.path, [&] { return options.applied_to(definitions); });
  std::vector<std::string> added;
  output.write([&](const std::filesystem::path& draft) {
    if (to_otf2) added = export_otf2(trace, selection, draft);
    if (format == "cube") added = export_cube(trace, draft);
    if (format == "perfetto") added = export_perfetto(trace, selection, draft);
  });
  for (const std::string& warning : definitions.run.warnings) say("warning: " + warning);
  for (const std::string& warning : added) say("warning: " + warning);
  return 0;
}

}  // namespace

Command export_command() {
  return {
      "export",
      "Convert a trace, or a part of it, to OTF2, CUBE or Perfetto",
      "A folded trace with histograms gets synthesized times. TIME is seconds since the start of the run,\n"
      "or has a unit: 250ms, 90min, 2h. Nothing is ever overwritten.",
      {run_argument(),
       {"--to", "FORMAT", "otf2, cube or perfetto"},
       {"-o,--output", "OUT", "For otf2, a directory that gets traces.otf2; else the .cubex or .json file"},
       {"--ranks", "LIST", "Only these ranks, such as 0,4-7"},
       {"--from", "TIME", "Only from this time on"},
       {"--to-time", "TIME", "Only up to this time"}},
      export_run};
}

}  // namespace tracefold::cli
