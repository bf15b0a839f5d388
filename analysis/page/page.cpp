#include "analysis/page/page.hpp"

#include "analysis/explain/analysis.hpp"
#include "analysis/page/assets.hpp"
#include "analysis/page/views.hpp"
#include "analysis/page/wait_measures.hpp"
#include "analysis/report/output.hpp"
#include "format/tfold/reader.hpp"
#include "model/support/text.hpp"

namespace tracefold::page {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNeedsTimestamps =
    "This needs timestamps. Record with TRACEFOLD_MODE=folded TRACEFOLD_TIMING=exact, or with a bound such "
    "as 100ns, or with TRACEFOLD_MODE=trace.";

/// From a directory, if it has one; or else the named file, if it is one.
std::optional<RunFile> file_of_kind(const fs::path& run, FileKind kind) {
  const RunFile first = find_run_file(run, {FileKind::Profile, FileKind::Folded, FileKind::Otf2});
  if (first.path == run) return first.kind == kind ? std::optional{first} : std::nullopt;
  const RunFile file{kind, first.path.parent_path() / file_name_of(kind)};
  std::error_code ignored;
  return fs::exists(file.path, ignored) ? std::optional{file} : std::nullopt;
}

void add_run(PageData& data, const Sources& sources, const Options& options, const Report& report) {
  const Definitions& definitions = report.definitions;
  const bool is_timed = sources.timed.events != nullptr;
  std::vector<std::string> files;
  if (const auto profile = file_of_kind(sources.run, FileKind::Profile); profile && !is_timed)
    files.push_back(profile->path.filename());
  if (is_timed && sources.timed.file.kind == FileKind::Otf2)
    files.push_back(sources.timed.file.path.filename());
  if (sources.folded) files.push_back(sources.folded->path.filename());
  std::vector<std::string> warnings = options.warnings;
  warnings.insert(warnings.end(), definitions.run.warnings.begin(), definitions.run.warnings.end());

  data.object("run");
  data.text("path", options.name);
  data.text("command", joined(definitions.run.command, " "));
  data.number("ranks", definitions.processes.size());
  data.number("threads", definitions.locations.size());
  data.number("time", definitions.wall_time());
  data.number("events", is_timed ? definitions.event_count() : 0);
  data.flag("complete", definitions.run.complete);
  data.texts("files", files);
  data.texts("warnings", warnings);
  const reporting::Sheet flat{definitions, report.profile, reporting::Sheet::Layout::Flat};
  data.texts("summary", reporting::sentences_on(report, flat));
  data.close();
}

void add_loops_of(PageData& data, const Sources& sources) {
  if (sources.folded) {
    const tfold::Reader file{sources.folded->path};
    return naming_file(file.path(), [&] { add_loops(data, file); });
  }
  data.needs("loops", sources.timed.events
                          ? "This needs a folded trace, which 'tracefold import' makes of an OTF2 trace."
                          : "This needs a folded trace. Record with TRACEFOLD_MODE=folded.");
}

}  // namespace

Sources::Sources(fs::path path, bool for_excerpt)
    : run{std::move(path)}, folded{file_of_kind(run, FileKind::Folded)} {
  if (folded) timed = open_trace(folded->path);
  if (timed.events && timed.events->has_timestamps()) return;
  const std::optional<RunFile> archive = file_of_kind(run, FileKind::Otf2);
  timed = archive ? open_trace(archive->path, for_excerpt ? otf2::Detail::Records : otf2::Detail::Events)
                  : OpenTrace{};
}

void write(const Sources& sources, const Options& options, const fs::path& path) {
  // Waits are taken from the times of their calls, so both have to come from one file.
  const fs::path& best = sources.timed.events ? sources.timed.file.path : sources.run;
  const Report report = report_on(best);
  SoloTeam team;
  const Analysis analysis = Analyzer{best}.run(team);
  std::vector<Measure> measures = measures_of(report.definitions, report.profile);
  if (analysis.waits) {
    std::vector<Measure> more = wait_measures(analysis.definitions, *analysis.waits, report.profile.tree());
    measures.insert(measures.begin() + 1, more.begin(), more.end());
  }
  PageData data;
  RegionTable regions;
  data.object();
  add_run(data, sources, options, report);
  add_findings(data, analysis);
  add_effort(data, analysis);
  add_profile(data, report, measures, regions);
  add_matrix(data, report.mpi);
  add_loops_of(data, sources);
  if (sources.timed.events) {
    add_time_views(data, sources.timed, options.selection, path.parent_path(), regions);
  } else {
    for (const char* view : {"timeline", "heat"}) data.needs(view, kNeedsTimestamps);
  }
  regions.write(data);
  data.close();

  OutputFile file{path};
  for (const std::string_view part : {kPageBeforeData, std::string_view{data.result()}, kPageAfterData})
    file.write(as_bytes(part));
  file.commit();
}

}  // namespace tracefold::page
