#include <unistd.h>

#include <iostream>

#include "analysis/events/event_dump.hpp"
#include "analysis/events/open_trace.hpp"
#include "analysis/events/thread_choice.hpp"
#include "analysis/files/headroom.hpp"
#include "analysis/loops/loop_dump.hpp"
#include "cli/command.hpp"
#include "format/tfold/reader.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

int dump(const Arguments& arguments) {
  ThreadChoice choice;
  if (const std::optional<std::size_t> rank = arguments.count("--rank"))
    choice.rank = static_cast<std::int64_t>(std::min<std::size_t>(*rank, INT64_MAX));
  if (arguments.has("--loops")) {
    const RunFile file = find_run_file(arguments.text("RUN"), {FileKind::Folded});
    const tfold::Reader reader{file.path};
    reader.verify();
    for (const std::uint32_t location : choice.locations(reader.definitions(), file.path)) {
      naming_file(file.path, [&] { dump_loops(std::cout, reader, location); });
    }
    return 0;
  }
  const bool causal = arguments.has("--causal");
  const OpenTrace trace =
      causal ? open_trace_with_timestamps(arguments.text("RUN")) : open_trace(arguments.text("RUN"));
  std::optional<CausalClock> clock;
  if (causal) {
    const Messages messages = match_messages(*trace.events);
    naming_file(trace.file.path, [&] { clock.emplace(messages); });
  }
  const Definitions& definitions = trace.events->definitions();
  const std::vector<std::uint32_t> locations = choice.locations(definitions, trace.file.path);
  RunFacts facts = definitions.run;
  update_facts(trace.file, facts);
  for (const std::string& warning : facts.warnings) say("warning: " + warning);
  std::uint64_t events = 0;
  for (const std::uint32_t location : locations) events += definitions.locations[location].events;
  // Anything but a file takes the lines as they come, and can stop them.
  constexpr double kShortestLine = 37;
  if (std::error_code ignored; std::filesystem::is_regular_file("/dev/stdout", ignored))
    naming_file(trace.file.path,
                [&] { require_disk("/dev/stdout", static_cast<double>(events), kShortestLine); });
  if (isatty(STDOUT_FILENO) != 0) Progress::hide();
  Progress progress{"dumping", events};
  for (const std::uint32_t location : locations)
    dump_events(std::cout, *trace.events, location, progress, clock ? &*clock : nullptr);
  return 0;
}

}  // namespace

Command dump_command() {
  return {
      "dump",
      "Print the events as JSON lines, or the loops as indented text",
      "Events have a time only if the file keeps timestamps, which a folded trace with histograms does not.",
      {run_argument(),
       {"--rank", "R", "Only this rank"},
       {"--causal", "", "Shift times so that no receive ends before its send starts"},
       {"--loops", "", "Show a folded trace's loops without expanding them"}},
      dump};
}

}  // namespace tracefold::cli
