// How a session opens its journal, keeps it and removes it.
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/filter/exclusions.hpp"
#include "runtime/journal/job_file.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {
namespace {

namespace fs = std::filesystem;

/// A program's own allocator may not be ready for a new thread before main(), and a sanitizer's is not.
bool has_plain_allocator() {
  Dl_info allocator{};
  Dl_info library{};
  return dladdr(reinterpret_cast<void*>(&calloc), &allocator) != 0 &&
         dladdr(reinterpret_cast<void*>(&gnu_get_libc_version), &library) != 0 &&
         allocator.dli_fbase == library.dli_fbase;
}

/// Other users may share the scratch directory.
fs::path make_scratch_folder(const fs::path& scratch, std::uint64_t job) {
  fs::create_directories(scratch);
  fs::path folder = journal::scratch_folder(scratch, job);
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
    throw std::system_error{errno, std::generic_category()};
  return folder;
}

}  // namespace

std::optional<std::string> Session::claim_directory(Team& team) {
  if (std::optional<std::string> problem = directory_.create(team)) return problem;
  owns_directory_ = team.is_root();
  journal::Job job{0, {}, settings_};
  try {
    if (team.is_root()) {
      job.owner = journal::ProcessIdentity::own();
      job.id = spool::checksum(as_bytes(job.owner.host + std::to_string(pid_)), realtime_now());
      if (const Filter* filter = filter_in_use()) job.filter_text = filter->text();
      // Until the end, the manifest says that the run is not complete.
      Definitions unfinished{facts_};
      unfinished.run.complete = false;
      unfinished.run.warnings = warnings_.published();
      job.manifest = manifest_of(unfinished, static_cast<std::size_t>(team.size()));
      journal::write_job(directory_.path(), job);
      write_manifest(directory_.path() / kManifestName, job.manifest);
      directory_.reserve_room();
    }
  } catch (const std::exception&) {
    journal_failure_ = errno != 0 ? errno : ENOMEM;
    job.id = 0;
  }
  ByteWriter out;
  out.number(job.id);
  out.text(settings_.scratch);
  const Bytes shared = broadcast(team, out.take());
  ByteReader in{shared};
  job_id_ = in.number();
  // A launcher need not pass the variable on.
  if (settings_.scratch.empty()) settings_.scratch = in.text();
  return std::nullopt;
}

void Session::open_journal(std::uint32_t rank, bool may_have_keeper) noexcept {
  if (job_id_ == 0) return;  // Without the job's file, nothing could be recovered.
  const SignalHold signals;
  try {
    fs::path folder = directory_.path() / kJournalName;
    try {
      if (!settings_.scratch.empty()) folder = make_scratch_folder(settings_.scratch, job_id_);
    } catch (const std::system_error& error) {
      warn(std::string{
               system_failure("cannot use TRACEFOLD_SCRATCH=" + settings_.scratch, error.code().value())
                   .what()} +
           "; the journal is in the experiment directory");
    }
    auto journal = std::make_unique<journal::Journal>(folder, journal::RankFiles{job_id_, rank});
    journal->note(journal::start_note(clock_, facts_.command, finder_.library_calls));
    if (!journal->is_going()) {
      journal->remove_files();
      throw std::system_error{journal->failure(), std::generic_category()};
    }
    for (const Unload* unload = unload_history().next; unload != nullptr; unload = unload->next)
      journal->note_unload(unload->module, unload->when);
    if (has_finder_) journal->note_modules(finder_.look().instrumented);
    journal->beat(clock_);
    for (const auto& [text, loss] : warnings_.own()) journal->note(journal::warning_note(text, loss));
    const bool has_keeper = may_have_keeper && start_keeper();

    const std::scoped_lock lock{threads_mutex_};
    note_counters(*journal);
    if (!further_calls_.empty()) journal->note(journal::calls_note(further_calls_));
    if (!described_regions_.empty()) journal->note(journal::regions_note(described_regions_));
    {
      const std::unique_lock no_new_labels = labels_.copy_to(*journal);
      journal_ = journal.release();
    }
    for (const auto& thread : threads_) thread->attach(*journal_, has_keeper);
  } catch (const std::system_error& error) {
    journal_failure_ = error.code().value();
  } catch (...) {
    journal_failure_ = ENOMEM;
  }
}

/// A second thread makes the C library's allocator and shared pointers take locks. That is lost in the cost
/// of the hooks only if none is muted.
void Session::open_lone_journal() {
  SoloTeam alone;
  // If that fails, it is tried again at the end, and said then.
  if (!claim_directory(alone)) open_journal(0, !settings_.throttles && has_plain_allocator());
}

void Session::open_journal_if_alone() noexcept {
  if (!is_recording() || journal_ != nullptr || launcher_size() != 1 || joined_ ||
      has_tried_lone_journal_.exchange(true))
    return;
  const OwnWork own_work;
  const Nanoseconds start = monotonic_now();
  FirstFailure{}.attempt([this] { open_lone_journal(); });
  start_up_ += monotonic_now() - start;
}

/// For a process that turns out to record nothing, or to be part of a job.
void Session::withdraw_lone_journal() {
  if (!directory_.is_created()) return;
  keeper_.stop();
  if (journal::Journal* const journal = journal_.exchange(nullptr)) {
    journal->remove_files();
    rmdir(journal->folder().c_str());
  }
  if (directory_.is_still_ours()) unlink((directory_.path() / kManifestName).c_str());
  directory_.release();
  rmdir(directory_.path().c_str());
}

bool Session::start_keeper() {
  // A process ends with its last thread, so the keeper must not outlive the one that started it.
  static const pthread_key_t starter_key = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void* session) { static_cast<Session*>(session)->end_keeper(); });
    return key;
  }();
  const auto beat = [this] {
    if (journal::Journal* const journal = journal_) journal->beat(clock_);
  };
  const auto checkpoint = [this, job = owns_directory_ ? journal::job_path(directory_.path()) : ""] {
    checkpoint_threads();
    if (journal::Journal* const journal = journal_; journal != nullptr && journal->is_remote())
      journal->log().sync();
    // For other nodes, which cannot see this process.
    if (!job.empty()) utimensat(AT_FDCWD, job.c_str(), nullptr, 0);
  };
  return keeper_.start({beat, checkpoint}) && pthread_setspecific(starter_key, this) == 0;
}

void Session::end_keeper() noexcept {
  if (!keeper_.is_running() || static_cast<std::uint64_t>(getpid()) != pid_) return;
  const OwnWork own_work;
  keeper_.stop();
  const std::scoped_lock lock{threads_mutex_};
  if (journal::Journal* const journal = journal_) {
    for (const auto& thread : threads_) thread->attach(*journal, false);
  }
}

void Session::checkpoint_threads() {
  const SignalHold signals;
  for (ThreadRecorder* thread : all_threads()) thread->checkpoint();
  note_metrics();
}

/// Collective. The job's file goes first, so that a kill leaves either all of the journal or a finished run.
void Session::remove_journal(Team& team) {
  if (team.is_root() && directory_.is_still_ours()) unlink(journal::job_path(directory_.path()).c_str());
  broadcast(team, {});
  if (journal::Journal* const journal = journal_.exchange(nullptr)) {
    journal->log().close();
    journal->remove_files();
    if (!settings_.scratch.empty()) rmdir(journal::scratch_folder(settings_.scratch, job_id_).c_str());
  }
  all_agree(team, true);
  if (team.is_root()) directory_.release();
}

}  // namespace tracefold
