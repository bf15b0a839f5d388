#include "runtime/results/output.hpp"

#include "compression/event_log_reader.hpp"
#include "format/cube/writer.hpp"
#include "format/otf2/writer.hpp"
#include "format/tfold/writer.hpp"
#include "model/support/heap_trim.hpp"
#include "model/support/text.hpp"
#include "runtime/own_work.hpp"
#include "runtime/paths.hpp"
#include "runtime/results/log_mender.hpp"

namespace tracefold {
namespace {

EventFeed feed_from_logs(const UnifiedRun& run) {
  return [&run](std::uint32_t location, EventSink& sink) {
    const auto& [recorder, ids] = run.threads.at(location - run.threads.front().ids.location);
    const Renumbering renumbering{ids.regions, ids.sites, run.communicators};
    SpoolStream::Reader blocks{recorder->log()};
    if (!recorder->log().is_cut_short() && !recorder->summary().has_counters)
      return read_event_log(blocks, sink, renumbering);
    LogMender mender{ids.kept_counters, sink};
    read_event_log(blocks, mender, renumbering);
    mender.finish();
  };
}

/// Runs `prepare` on every rank, and `write` only if that worked on all of them.
void prepare_and_write(Team& team, const std::function<void()>& prepare, const std::function<void()>& write) {
  FirstFailure failure;
  failure.attempt(prepare);
  if (all_agree(team, !failure)) write();
  failure.rethrow();
}

void write_profile(Team& team, const std::filesystem::path& path, const UnifiedRun& run) {
  std::vector<Profile> profiles;
  const auto prepare = [&] {
    for (const auto& [recorder, ids] : run.threads)
      profiles.push_back(recorder->profile().translated(ids.regions, ids.kept_counters));
  };
  prepare_and_write(team, prepare, [&] { cube::write(path, team, run.definitions, profiles); });
}

void write_folded(Team& team, const std::filesystem::path& path, const UnifiedRun& run, TimingMode timing) {
  std::vector<tfold::Recording> recordings;
  const auto prepare = [&] {
    for (const UnifiedThread& thread : run.threads) {
      const auto next_trace = [&run, &thread] {
        // The finished form has blocks of other sizes than the live one, so it could reuse few of them.
        thread.recorder->folder().live().close();
        release_freed_memory();
        std::optional<FoldedTrace> trace = thread.recorder->folder().next_trace();
        if (trace) adopt(*trace, thread.ids, run.memberships, run.definitions.counters.size());
        return trace;
      };
      recordings.push_back({thread.ids.location, thread.recorder->summary().begin,
                            !thread.ids.kept_counters.empty(), thread.recorder->folder().has_spilled(),
                            next_trace, std::bind_front(feed_from_logs(run), thread.ids.location),
                            thread.recorder->take_rounds()});
      adopt(recordings.back().rounds, thread.ids.location, thread.ids.sites);
    }
  };
  prepare_and_write(team, prepare, [&] { tfold::write(path, team, run.definitions, timing, recordings); });
}

}  // namespace

Unwritten write_outputs(Team& team, const Settings& settings, const std::filesystem::path& directory,
                        UnifiedRun& run, Warnings& warnings) {
  const SignalDiscard too_large{SIGXFSZ};  // The OTF2 library does not look at the file-size limit.
  const auto publish_warnings = [&] {
    warnings.publish(team);
    run.definitions.run.warnings = warnings.published();
    run.definitions.run.complete = !warnings.tell_of(Loss::Events);
    run.definitions.run.lacks_messages = warnings.tell_of(Loss::Messages);
  };
  std::vector<std::string> missing;
  std::string first_cause;
  const auto write = [&](std::string_view name,
                         const std::function<void(const std::filesystem::path&)>& writer) {
    std::string cause;
    try {
      writer(directory / name);
    } catch (const std::exception& error) {
      cause = error.what();
    }
    if (all_agree(team, cause.empty())) return;
    missing.emplace_back(name);
    for (const Bytes& theirs : gather(team, as_bytes(cause))) {
      if (first_cause.empty()) first_cause = as_text(theirs);
    }
  };

  const auto make_way = [&](bool is_wanted, std::string_view name) {
    if (!is_wanted || !team.is_root()) return;
    FirstFailure{}.attempt([&] {
      if (const std::string move = move_aside(directory / name); !move.empty())
        warnings.add(move, Loss::None);
    });
  };

  make_way(settings.modes.profile, kProfileName);
  make_way(settings.modes.folded, kFoldedName);
  for (const std::string_view name : {kOtf2Name, {"traces.def"}, {"traces"}})
    make_way(settings.modes.trace, name);
  publish_warnings();
  // Smallest first, in case the disk fills.
  if (settings.modes.profile) write(kProfileName, [&](const auto& path) { write_profile(team, path, run); });
  if (settings.modes.folded)
    write(kFoldedName, [&](const auto& path) { write_folded(team, path, run, settings.timing); });
  if (settings.modes.trace)
    write(kOtf2Name,
          [&](const auto&) { otf2::write(directory, team, run.definitions, feed_from_logs(run)); });
  if (missing.empty()) return {};
  const std::string explanation = joined(missing, " and ") + " could not be written: " + first_cause;
  if (team.is_root()) warnings.add_quietly(explanation, Loss::Events);
  publish_warnings();
  return {true, explanation};
}

std::string move_aside(const std::filesystem::path& path) {
  if (!is_taken(path)) return {};
  const std::filesystem::path aside = unused_variant(path.string() + ".old");
  if (rename(path.c_str(), aside.c_str()) != 0)
    throw system_failure("cannot move " + path.string() + " aside");
  return "moved " + path.string() + ", which was not a whole result of this run, to " +
         aside.filename().string();
}

void describe_results(Manifest& manifest, const Definitions& definitions,
                      const std::filesystem::path& directory) {
  manifest.regions = definitions.regions;
  std::int64_t rank = 0;
  for (const Process& process : definitions.processes) manifest.hosts[process.host].push_back(rank++);
  for (const std::string_view name : {kProfileName, kOtf2Name, kFoldedName}) {
    if (std::error_code ignored; std::filesystem::exists(directory / name, ignored))
      manifest.files.emplace_back(name);
  }
}

}  // namespace tracefold
