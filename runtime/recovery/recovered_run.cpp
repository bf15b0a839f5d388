#include "runtime/recovery/recovered_run.hpp"

#include <fmt/format.h>

#include "compression/folded_profile.hpp"
#include "format/cube/writer.hpp"
#include "format/otf2/writer.hpp"
#include "format/tfold/writer.hpp"
#include "model/support/text.hpp"
#include "runtime/recovery/recovery.hpp"
#include "runtime/results/log_mender.hpp"

namespace tracefold::journal {

namespace {

std::string first_warning(bool is_over, bool has_finished, const std::vector<FileKind>& kept_files) {
  if (!is_over) return std::string{kStillRunning} + "; this is what it has recorded so far";
  std::string text =
      has_finished ? "the job finished, but could not write all its results" : "the job did not finish";
  text += "; this is what its journal holds, with the open regions ended where it stops";
  std::vector<std::string> names;
  names.reserve(kept_files.size());
  for (const FileKind kind : kept_files) names.emplace_back(file_name_of(kind));
  if (!names.empty())
    text += ". The job wrote " + joined(names, " and ") + " itself, and no loss in the journal affects that";
  return text;
}

}  // namespace

RecoveredRun::RecoveredRun(const std::filesystem::path& directory, std::vector<FileKind> kept_files)
    : stored_{directory}, kept_files_{std::move(kept_files)} {
  stored_.warn(first_warning(is_over_, has_finished(directory), kept_files_));
  united_ = stored_.unite(std::bind_front(&RecoveredRun::recover_threads, this), [this] {
    while (named_threads_ < threads_.size()) threads_[named_threads_++].forget_catalog();
  });
  if (!losses_.ranks.empty()) {
    stored_.warn((is_over_ ? "the journal lacks the last events of "
                           : "the journal does not yet have the latest events of ") +
                 ranks_text(losses_.ranks) +
                 (losses_.longest == 0 || losses_.is_unbounded
                      ? ""
                      : fmt::format(", for up to {:.3f} s", to_seconds(losses_.longest))));
  }
  Intrusion intrusion = std::move(united_.definitions.run.intrusion);
  intrusion.filter = job().settings.filter_path;
  std::vector<FileTotals> files = std::move(united_.definitions.run.files);
  united_.definitions.run = stored_.facts();
  united_.definitions.run.files = std::move(files);
  united_.definitions.run.intrusion = std::move(intrusion);
}

std::vector<ThreadRecord> RecoveredRun::recover_threads(std::uint32_t rank, const StoredProcess* process,
                                                        Nanoseconds begin) {
  std::vector<RecoveredThread> own;
  bool has_lost = false;
  for (const std::uint32_t number : process != nullptr ? process->threads() : std::vector<std::uint32_t>{}) {
    try {
      const RecoveredThread& thread = own.emplace_back(*process, number, job().settings.keeps_events());
      if (thread.has_damaged_log())
        stored_.warn_of_damage(process->paths().log, "the file is damaged or cut short");
      if (thread.lacks_slot() && !process->paths().live.empty() && !process->live().is_damaged &&
          !process->is_running())
        stored_.warn_of_damage(process->paths().live,
                               "the file is damaged or cut short, or there was no room for it");
      has_lost |= thread.missing_time() > 0 || thread.lacks_slot();
      losses_.longest = std::max(losses_.longest, thread.missing_time());
    } catch (const Error& error) {
      stored_.warn_of_damage(process->paths().log, std::string{error.what()} + ", so that thread is missing");
    }
  }
  if (process != nullptr && std::ranges::any_of(process->live().threads, [&own](const auto& live) {
        return std::ranges::find(own, live.first, &RecoveredThread::number) == own.end();
      }))
    stored_.warn_of_damage(process->paths().log, "a thread is missing from it");
  if (has_lost) losses_.ranks.push_back(rank);
  losses_.is_unbounded |= process != nullptr && process->live().log_failure != 0;
  if (std::ranges::none_of(own, &RecoveredThread::is_main)) own.emplace_back(begin);
  const std::uint32_t mpi_thread = process != nullptr ? process->notes().mpi_thread : kNone;
  std::ranges::stable_sort(own, {}, [mpi_thread](const RecoveredThread& thread) {
    return std::pair{mpi_thread == kNone || thread.number() != mpi_thread, !thread.is_main()};
  });
  std::vector<ThreadRecord> records;
  for (RecoveredThread& thread : own) {
    const RecoveredThread& kept = threads_.emplace_back(std::move(thread));
    records.push_back({&kept.catalog(), kept.summary()});
  }
  return records;
}

const LocationIds& RecoveredRun::ids_of(std::uint32_t location) const {
  const Location& place = definitions().locations[location];
  return united_.ranks[place.rank].threads[place.thread];
}

const spool::StoredSpool* RecoveredRun::log_of(std::uint32_t location) {
  if (threads_[location].number() == kNone) return nullptr;
  const std::uint32_t rank = definitions().locations[location].rank;
  if (rank != log_rank_ || !log_) log_.emplace(stored_.paths().at(rank).log, stored_.key_of(rank));
  log_rank_ = rank;
  return &*log_;
}

template <class Read>
auto RecoveredRun::reading(std::uint32_t location, Read read) {
  const auto paths = stored_.paths().find(definitions().locations[location].rank);
  return paths == stored_.paths().end() ? read() : naming_file(paths->second.log, read);
}

void RecoveredRun::feed(std::uint32_t location, EventSink& sink) {
  const LocationIds& ids = ids_of(location);
  LogMender mender{ids.kept_counters, sink};
  const Process& process = definitions().processes[definitions().locations[location].rank];
  threads_[location].feed(log_of(location), mender, {ids.regions, ids.sites, process.communicators});
  mender.finish();
}

Profile RecoveredRun::profile_of(std::uint32_t location) {
  const RecoveredThread& thread = threads_[location];
  const Profile own = reading(location, [&] {
    if (can_write(FileKind::Profile)) return thread.profile(log_of(location));
    const std::size_t counters = thread.counter_count();
    Profile sum{counters};
    Spool spool{std::filesystem::temp_directory_path()};
    const auto traces = thread.folded(log_of(location), job().settings.folding_memory, spool);
    while (const std::optional<FoldedTrace> trace = traces())
      sum.add(tracefold::profile_of(*trace, counters));
    return sum;
  });
  return own.translated(ids_of(location).regions, ids_of(location).kept_counters);
}

void RecoveredRun::write_profile(const std::filesystem::path& path) {
  std::vector<Profile> profiles;
  profiles.reserve(threads_.size());
  for (std::uint32_t location = 0; location < threads_.size(); ++location)
    profiles.push_back(profile_of(location));
  SoloTeam alone;
  cube::write(path, alone, definitions(), profiles);
}

void RecoveredRun::write_folded(const std::filesystem::path& path) {
  Spool spool{path.parent_path()};
  // Only one location is in memory at a time.
  std::uint32_t current = kNone;
  std::function<std::optional<FoldedTrace>()> traces;
  const auto next_trace = [&](std::uint32_t location) {
    return reading(location, [&] {
      if (std::exchange(current, location) != location) {
        traces = {};
        traces = threads_[location].folded(log_of(location), job().settings.folding_memory, spool);
      }
      std::optional<FoldedTrace> trace = traces();
      if (trace) {
        adopt(*trace, ids_of(location), united_.ranks[definitions().locations[location].rank].memberships,
              definitions().counters.size());
      }
      return trace;
    });
  };
  std::vector<tfold::Recording> recordings;
  recordings.reserve(threads_.size());
  for (std::uint32_t location = 0; location < threads_.size(); ++location) {
    recordings.push_back(
        {location, threads_[location].summary().begin, !ids_of(location).kept_counters.empty(), false,
         std::bind_front(next_trace, location), std::bind_front(&RecoveredRun::feed, this, location)});
  }
  SoloTeam alone;
  tfold::write(path, alone, definitions(), job().settings.timing, recordings);
}

bool RecoveredRun::can_write(FileKind kind) const {
  const Settings& settings = job().settings;
  if (kind == FileKind::Profile) return settings.modes.profile || settings.keeps_events();
  return kind == FileKind::Folded ? settings.modes.folded : settings.keeps_events();
}

void RecoveredRun::write(FileKind kind, const std::filesystem::path& directory) {
  if (kind == FileKind::Profile) return write_profile(directory / kProfileName);
  if (kind == FileKind::Folded) return write_folded(directory / kFoldedName);
  SoloTeam alone;
  otf2::write(directory, alone, definitions(), std::bind_front(&RecoveredRun::feed, this));
}

}  // namespace tracefold::journal
