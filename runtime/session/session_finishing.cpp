// What the sessions of a job's ranks do together at its end.
#include <unistd.h>

#include <algorithm>

#include "format/otf2/writer.hpp"
#include "model/support/text.hpp"
#include "model/version.hpp"
#include "runtime/filter/exclusions.hpp"
#include "runtime/host.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/results/output.hpp"
#include "runtime/sampling/stack_source.hpp"
#include "runtime/session/clock_sync.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

void Session::finish(Team& team, std::span<const Communicator> communicators) noexcept {
  {
    const OwnWork own_work;
    reserve_.release();
    if (stack_source != nullptr) stack_source->finish();
    try {
      write_results(team, communicators);
    } catch (const std::exception& error) {
      if (team.is_root())
        FirstFailure{}.attempt([&] { say(std::string{"no results were written: "} + error.what()); });
    }
    keeper_.stop();
  }
  tracefold_hook_state.activity = Activity::Deaf;
}

void Session::count_lost_events(Team& team, std::span<ThreadRecorder* const> threads) {
  std::uint64_t lost = 0;
  for (const ThreadRecorder* thread : threads) lost += thread->lost_events();
  reduce(
      team, [&lost](ByteSpan theirs) { lost += ByteReader{theirs}.number(); },
      [&lost] {
        ByteWriter out;
        out.number(lost);
        return out.take();
      });
  if (team.is_root() && lost > 0)
    warn(std::to_string(lost) +
         " enters and exits in signal handlers are missing, because the signal came while an event was being "
         "recorded");
}

Intrusion Session::own_intrusion(std::span<ThreadRecorder* const> threads) {
  const HookCosts costs =
      mpi_thread_ != nullptr ? facts_.hook_costs : threads_.front()->hook_meter().costs(clock_.scale());
  Intrusion intrusion;
  intrusion.mean = intrusion.worst =
      overhead_of(threads, costs, {start_up_ + joining_, joining_}, mpi_thread_);
  if (const Filter* filter = filter_in_use()) intrusion.filter = filter->path();
  return intrusion;
}

void Session::write_results(Team& team, std::span<const Communicator> communicators) {
  if (mpi_thread_ != nullptr) facts_.hook_costs = mpi_thread_->hook_meter().costs(clock_.scale());
  ProcessRecord record{
      .facts = facts_, .process = {}, .communicators = communicators, .counters = counter_names_};
  std::vector<ThreadRecorder*> threads;
  FirstFailure failure;
  failure.attempt([&] {
    if (metering_) metering_->end();
    threads = close_threads();
    if (metering_) record.metrics = metering_->finish();
    record.labels = labels_.all();
    record.facts.intrusion = own_intrusion(threads);
  });
  if (!joined_) first_offset_ = {clock_.start_time(), 0};
  record.process = {host_name(), pid_, first_offset_, measure_clock_offset(team), {}};
  if (!all_agree(team, !failure)) throw Error{"out of memory"};
  const Nanoseconds all_arrived = monotonic_now();

  // All that went wrong with storage is one warning, since it usually has one cause.
  std::vector<std::string> faults;
  if (std::string fault = storage_fault(team, threads); !fault.empty()) faults.push_back(std::move(fault));
  const bool has_all_threads = all_agree(team, !has_lost_thread_);
  if (!has_all_threads && team.is_root())
    warnings_.add_quietly(faults.emplace_back("out of memory: a thread's events are missing"), Loss::Events);
  const bool has_journal = keep_directory(team, faults) && !all_agree(team, journal_ == nullptr);
  if (team.is_root()) directory_.free_reserve();
  Settings settings = settings_;
  const bool has_whole_logs = std::ranges::none_of(threads, &SpoolStream::is_cut_short, &ThreadRecorder::log);
  settings.timing.keeps_timestamps = all_agree(team, settings.timing.keeps_timestamps && has_whole_logs);
  if (!settings.timing.keeps_timestamps) settings.timing.bound = 0;

  count_lost_events(team, threads);
  UnifiedRun run = unify(team, record, threads, settings.modes.trace, warnings_);
  const Unwritten unwritten = write_outputs(team, settings, directory_.path(), run, warnings_);
  const bool needs_journal = has_journal && (unwritten.any || !has_all_threads);
  if (team.is_root() && needs_journal) leave_journal_for_recovery(has_all_threads);
  std::string manifest_fault = team.is_root() ? write_last_manifest(run.definitions, all_arrived) : "";
  keeper_.stop();
  if (!needs_journal) remove_journal(team);
  if (!team.is_root()) return;
  if (!manifest_fault.empty() && !needs_journal) {
    // The one from the start would call the results incomplete, and now there may be room.
    unlink((directory_.path() / kManifestName).c_str());
    manifest_fault = write_last_manifest(run.definitions, all_arrived);
  }
  if (unwritten.any) faults.push_back(unwritten.explanation);
  if (faults.empty() && !manifest_fault.empty()) faults.push_back(manifest_fault);
  if (needs_journal) faults.push_back("'tracefold recover " + directory_.path().string() + "' can try again");
  if (!faults.empty()) say("warning: " + joined(faults, "; "));
}

void Session::leave_journal_for_recovery(bool has_all_threads) noexcept {
  // The journal has what a lost thread did until then, and these files have not.
  for (const std::string_view name : {kProfileName, kFoldedName, kOtf2Name}) {
    if (!has_all_threads) FirstFailure{}.attempt([&] { journal::mark_replaceable(directory_.path(), name); });
  }
  FirstFailure{}.attempt([&] { journal::mark_finished(directory_.path()); });
}

/// Returns why that failed, or nothing.
std::string Session::write_last_manifest(const Definitions& definitions, Nanoseconds writing_since) const {
  try {
    Manifest manifest = manifest_of(definitions, definitions.processes.size());
    manifest.write_time = monotonic_now() - writing_since;
    write_manifest(directory_.path() / kManifestName, manifest);
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// Collective. On rank 0, what the lowest rank with the worst loss has to say about its journal or spool.
std::string Session::storage_fault(Team& team, std::span<ThreadRecorder* const> threads) {
  const journal::Journal* const journal = journal_;
  int reason = spool_.failure();
  if (reason == 0) reason = journal != nullptr ? journal->failure() : journal_failure_;
  bool is_loss = std::ranges::any_of(threads, &SpoolStream::is_cut_short, &ThreadRecorder::log);
  if (is_loss && reason == 0) reason = EIO;
  const auto absorb = [&](ByteSpan message) {
    ByteReader in{message};
    const auto theirs = static_cast<int>(in.number());
    const bool is_their_loss = in.number() != 0;
    if (reason == 0 || (is_their_loss && !is_loss)) reason = theirs;
    is_loss |= is_their_loss;
  };
  reduce(team, absorb, [&] {
    ByteWriter out;
    out.number(static_cast<std::uint64_t>(reason));
    out.number(is_loss ? 1 : 0);
    return out.take();
  });
  if (!team.is_root() || reason == 0) return {};
  std::string text =
      system_failure(is_loss ? "events could not be stored during the run, so the trace ends early and a "
                               "folded trace has only histograms"
                             : "the journal could not be kept, so a kill would have lost events",
                     reason)
          .what();
  warnings_.add_quietly(text, is_loss ? Loss::Events : Loss::None);
  return text;
}

/// Collective. Sees to it that there is a directory for the results, or throws on all ranks. True if it
/// is the one from the start.
bool Session::keep_directory(Team& team, std::vector<std::string>& faults) {
  const bool was_created = directory_.is_created();
  if (was_created && all_agree(team, !team.is_root() || directory_.is_still_ours())) return true;
  const std::string before = directory_.path();
  if (was_created) directory_.give_up();
  if (const std::optional<std::string> problem = directory_.create(team)) {
    keeper_.stop();
    remove_journal(team);
    throw Error{*problem};
  }
  if (!was_created || !team.is_root()) return false;
  faults.push_back(before + " was removed, moved or made read-only during the run, so the results are in " +
                   (before == directory_.path() ? "a new one" : directory_.path().string()));
  warnings_.add_quietly(faults.back(), Loss::None);
  return false;
}

Manifest Session::manifest_of(const Definitions& definitions, std::size_t ranks) const {
  Manifest manifest{definitions.run,
                    settings_.as_given,
                    {{"tracefold", std::string{kTracefoldVersion}}, {"otf2", otf2::library_version()}},
                    {},
                    ranks};
  if (!facts_.mpi_library.empty()) manifest.versions["mpi"] = facts_.mpi_library;
  if (metering_) metering_->add_versions(manifest.versions);
  describe_results(manifest, definitions, directory_.path());
  return manifest;
}

}  // namespace tracefold
