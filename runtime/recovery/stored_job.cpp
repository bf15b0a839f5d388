#include "runtime/recovery/stored_job.hpp"

#include <charconv>
#include <cstdlib>

#include "compression/common_definitions.hpp"
#include "model/support/text.hpp"
#include "runtime/paths.hpp"

namespace tracefold::journal {
namespace {

namespace fs = std::filesystem;

/// Without a second measurement, the clock's drift is not known.
Process process_with(std::string host, std::uint64_t pid, ClockOffset offset) {
  return {std::move(host), pid, offset, {offset.time + 1, offset.offset}};
}

}  // namespace

std::string ranks_text(const RankList& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + ranks.to_string();
}

StoredJob::StoredJob(fs::path directory) : directory_{std::move(directory)}, job_{read_job(directory_)} {
  if (!job_.settings.filter_path.empty() || !job_.filter_text.empty())
    naming_file(job_path(directory_), [&] { filter_.emplace(job_.settings.filter_path, job_.filter_text); });
  // The scratch directory need not have the same name on all nodes.
  const char* const own_scratch = std::getenv("TRACEFOLD_SCRATCH");
  for (const std::string_view scratch :
       {std::string_view{job_.settings.scratch}, trimmed(own_scratch == nullptr ? "" : own_scratch)}) {
    if (!scratch.empty()) folders_.push_back(scratch_folder(scratch, job_.id));
  }
  folders_.push_back(directory_ / kJournalName);
  for (const fs::path& folder : folders_) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder, error}) {
      const std::string name = entry.path().filename();
      RankFiles files{job_.id, kNone};
      std::from_chars(name.data(), name.data() + name.size(), files.rank);
      if (files.rank >= job_.manifest.ranks || name != files.log_name()) continue;
      RankPaths found{entry.path()};
      for (const fs::path& live :
           {folders_.back() / files.live_name(), folder / files.live_name(), files.live_in_memory()}) {
        if (found.live.empty() && is_taken(live)) found.live = live;
      }
      paths_.try_emplace(files.rank, std::move(found));
    }
  }
}

RankList StoredJob::running_ranks() const {
  RankList running;
  for (const auto& [rank, paths] : paths_) {
    try {
      if (StoredProcess{paths, key_of(rank), job_.manifest.ranks}.is_running()) running.push_back(rank);
    } catch (const Error&) {
      continue;  // unite() tells of it.
    }
  }
  // It may not have opened its log yet.
  if (running.empty() && job_.owner.is_alive().value_or(false)) running.push_back(0);
  return running;
}

std::unique_ptr<StoredProcess> StoredJob::open(std::uint32_t rank) {
  const auto paths = paths_.find(rank);
  if (paths == paths_.end()) return nullptr;
  try {
    return std::make_unique<StoredProcess>(paths->second, key_of(rank), job_.manifest.ranks);
  } catch (const Error& error) {
    warn_of_damage(paths->second.log, error.what());
    if (first_problem_.empty()) first_problem_ = paths->second.log.string() + ": " + error.what();
    return nullptr;
  }
}

ProcessRecord StoredJob::record_of(const StoredProcess& process) const {
  const ProcessNotes& notes = process.notes();
  return {.facts = {.command = notes.command},
          .process = process_with(notes.identity.host, notes.identity.pid, notes.offset),
          .communicators = notes.communicators,
          .counters = notes.counters,
          .labels = notes.labels,
          .metrics = notes.metrics};
}

NamedProcess StoredJob::name(std::uint32_t rank, StoredProcess* process, const ProcessRecord& stand_in,
                             const ThreadFinder& find_threads) {
  if (process == nullptr)
    return name_process(stand_in, find_threads(rank, nullptr, stand_in.process.first_offset.time), symbols_);
  for (const std::string& module : process->find_code(symbols_, folders_, filter_ ? &*filter_ : nullptr))
    warn(module + " was rebuilt or removed, so its source lines are missing", Loss::None);
  for (const auto& [text, loss] : process->notes().warnings) warn(text, loss);
  if (process->live().is_damaged) warn_of_damage(process->paths().live, "the file is damaged or cut short");
  if (const int reason = process->live().log_failure; reason != 0)
    warn(system_failure("the journal could not be kept to the end", reason).what());
  return name_process(record_of(*process), find_threads(rank, process, process->notes().clock.start().time),
                      symbols_);
}

StoredJob::United StoredJob::unite(const ThreadFinder& find_threads, const std::function<void()>& done) {
  std::unique_ptr<StoredProcess> first;
  for (auto paths = paths_.begin(); !first && paths != paths_.end(); ++paths) first = open(paths->first);
  const std::string gather_hint = job_.settings.scratch.empty()
                                      ? ""
                                      : "; 'tracefold recover --gather " + directory_.string() +
                                            "' on each node brings those from TRACEFOLD_SCRATCH";
  if (!first && !first_problem_.empty()) throw Error{first_problem_};
  if (!first)
    throw Error{directory_.string() + ": the run is not complete, and no rank has left a journal here" +
                gather_hint};
  // Ranks without a journal start, and end, when this one started.
  ProcessRecord stand_in = record_of(*first);
  stand_in.communicators = {};
  stand_in.labels = {};
  stand_in.metrics = {};
  stand_in.process =
      process_with("unknown", 0, {first->notes().clock.start().time, first->notes().offset.offset});
  first.reset();

  United united{{.counters = stand_in.counters}};
  Unifier unifier{united.definitions};
  std::vector<IdMap> ids;
  RankList absent;
  for (std::uint32_t rank = 0; rank < job_.manifest.ranks; ++rank) {
    const std::unique_ptr<StoredProcess> process = open(rank);
    if (!process) absent.push_back(rank);
    NamedProcess& named = united.ranks.emplace_back(name(rank, process.get(), stand_in, find_threads));
    done();
    ids.push_back(append_ranks(united.definitions, unifier, named.definitions));
    named.definitions.regions = {};
    named.definitions.sites = {};
  }
  if (!absent.empty()) warn("there is no journal here of " + ranks_text(absent) + gather_hint);
  settle_ranks(united.definitions);
  std::uint32_t location = 0;
  for (std::uint32_t rank = 0; rank < job_.manifest.ranks; ++rank) {
    NamedProcess& named = united.ranks[rank];
    named.adopt(united.definitions, ids[rank], location, static_cast<int>(rank));
    named.definitions = {};
    location += static_cast<std::uint32_t>(named.threads.size());
  }
  return united;
}

RunFacts StoredJob::facts() {
  SoloTeam alone;
  warnings_.publish(alone);
  RunFacts facts = job_.manifest.run;
  facts.complete = false;
  facts.lacks_messages = warnings_.tell_of(Loss::Messages);
  facts.warnings = warnings_.published();
  return facts;
}

}  // namespace tracefold::journal
