#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "format/manifest.hpp"
#include "format/spool/spool.hpp"
#include "model/team.hpp"
#include "runtime/clock.hpp"
#include "runtime/hooks/described_region.hpp"
#include "runtime/hooks/hooks.hpp"
#include "runtime/journal/journal.hpp"
#include "runtime/journal/keeper.hpp"
#include "runtime/metering/metering.hpp"
#include "runtime/results/overhead.hpp"
#include "runtime/session/experiment_directory.hpp"
#include "runtime/session/label_table.hpp"
#include "runtime/session/loaded_code.hpp"
#include "runtime/session/memory_reserve.hpp"
#include "runtime/settings.hpp"
#include "runtime/warnings.hpp"

namespace tracefold {

/// The measurement of one process, from the loading of the library to the writing of the files.
/// It is never destroyed, because hooks may fire until the very end.
class Session {
 public:
  /// Reads the settings, and ends the process if one is bad. Later calls do nothing.
  static void create(char** environment) noexcept;
  /// Null while it is too early to create one.
  static Session* instance() noexcept;

  /// The child of a fork shares the parent's files and may hold its locks, so it records nothing.
  static void leave_to_parent() noexcept;

  /// The calling thread's new recorder, or null if it is not to record.
  ThreadRecorder* start_thread(HookState& state) noexcept;

  /// Sends every thread's next hook through the slow path.
  void alert_threads() noexcept;

  void find_code_with(CodeFinder finder) noexcept;
  /// Shows the filter and the journal the code that was loaded since the last call. It may call malloc.
  void notice_new_code() noexcept;
  /// For an adapter that will record without instrumented code. It may call malloc.
  void open_journal_if_alone() noexcept;
  void note_unload(const Module& module, Ticks when);
  void note_call(const LibraryCall& call) noexcept;
  /// Takes a new one to the state Recorded, or else to Silent.
  void note_region(const DescribedRegion& region) noexcept;
  void note_communicator(const Communicator& communicator) noexcept;
  /// Brings the journal's gauges and figures of TRACEFOLD_OS up to date, if that is due.
  void note_metrics() noexcept;

  /// Collective: makes this process part of an MPI job. False if the job records nothing.
  bool join(Team& team, std::string_view mpi_library) noexcept;
  /// The adapter's whole pause for joining, which began at `start`, is over.
  void note_joined(Ticks start) noexcept { joining_ = clock_.scale().length_of(clock_.now() - start); }
  /// Collective: ends the measurement and writes the files.
  void finish(Team& team, std::span<const Communicator> communicators) noexcept;
  /// For the process's exit: finishes a program that has not used MPI.
  void finish_alone() noexcept;

  /// Has all threads keep a profile from now on, whatever the mode.
  void keep_totals() noexcept;
  [[nodiscard]] bool keeps_totals() const { return keeps_totals_; }
  /// So far, with its callees, and over all threads. It may call malloc.
  double seconds_in(std::string_view region) noexcept;

  /// Ends the measurement without results, for a reason that every rank meets.
  void give_up(std::string_view reason);

  void warn(std::string_view text) noexcept { add_warning(text, Loss::None); }
  /// A warning that also marks the files as incomplete.
  void note_loss(std::string_view text) noexcept { add_warning(text, Loss::Events); }
  /// For lack of memory, so it is said at the end.
  void note_lost_thread() noexcept { has_lost_thread_ = true; }
  void note_unrecorded_messages(std::string_view text) noexcept { add_warning(text, Loss::Messages); }
  /// The program wanted it so, and therefore only the files tell of it.
  void note_hidden_messages() noexcept;
  /// For processes that were launched together but are not one job here: only the first one prints it.
  void note_split_job(std::string_view text) noexcept;

  [[nodiscard]] bool is_recording() const { return phase_ == Phase::Recording; }
  [[nodiscard]] bool has_joined() const { return joined_; }
  [[nodiscard]] bool may_get_journal() const { return !joined_ && journal_ == nullptr; }
  [[nodiscard]] bool records_openmp() const { return settings_.records_openmp; }
  [[nodiscard]] bool records_pthreads() const { return settings_.records_pthreads; }
  [[nodiscard]] bool keeps_events() const { return settings_.keeps_events(); }
  [[nodiscard]] bool times_mpi_clock() const { return settings_.times_mpi_clock; }
  [[nodiscard]] const Clock& clock() const { return clock_; }
  LabelTable& labels() { return labels_; }
  /// Whether I/O and samples are reason enough to start recording. A script's tools load Tracefold too.
  [[nodiscard]] bool is_worth_watching() const { return is_run_target_ || has_own_code_ || joined_; }
  /// Started by `tracefold run`, with neither MPI nor hooks so far.
  [[nodiscard]] bool is_plain_run() const { return is_run_target_ && !has_own_code_ && !joined_; }
  [[nodiscard]] bool throttles() const { return settings_.throttles; }
  [[nodiscard]] bool records_io() const { return settings_.records_io; }
  [[nodiscard]] unsigned samples_per_second() const { return settings_.samples_per_second; }
  Spool& spool() { return spool_; }
  /// From this call on, the settings stay as they are.
  const Settings& settings_for_sinks();

 private:
  enum class Phase : std::uint8_t { Recording, Over };

  explicit Session(Settings settings);
  void add_warning(std::string_view text, Loss loss) noexcept;

  // In session_threads.cpp.
  static void end_thread(void* recorder);
  std::vector<ThreadRecorder*> all_threads();
  std::vector<ThreadRecorder*> close_threads();

  // In session_joining.cpp.
  void agree_on_settings(Team& team);
  void agree_on_filter(Team& team);

  // In session_exit.cpp.
  bool has_only_watched();
  [[nodiscard]] bool is_program_of_run() const;

  // In session_finishing.cpp.
  void count_lost_events(Team& team, std::span<ThreadRecorder* const> threads);
  Intrusion own_intrusion(std::span<ThreadRecorder* const> threads);
  void write_results(Team& team, std::span<const Communicator> communicators);
  void leave_journal_for_recovery(bool has_all_threads) noexcept;
  [[nodiscard]] std::string write_last_manifest(const Definitions& definitions,
                                                Nanoseconds writing_since) const;
  std::string storage_fault(Team& team, std::span<ThreadRecorder* const> threads);
  bool keep_directory(Team& team, std::vector<std::string>& faults);
  [[nodiscard]] Manifest manifest_of(const Definitions& definitions, std::size_t ranks) const;

  // In session_metering.cpp.
  void start_counters();
  void note_counters(journal::Journal& journal);
  void share_out_duties(Team& team);

  // In session_journal.cpp.
  /// Collective. Returns the reason if there can be no directory.
  std::optional<std::string> claim_directory(Team& team);
  void open_journal(std::uint32_t rank, bool may_have_keeper) noexcept;
  void open_lone_journal();
  void withdraw_lone_journal();
  bool start_keeper();
  void end_keeper() noexcept;
  void checkpoint_threads();
  void remove_journal(Team& team);

  Settings settings_;
  Clock clock_;
  std::uint64_t pid_;
  RunFacts facts_;
  ExperimentDirectory directory_;
  Spool spool_;
  Warnings warnings_;
  std::atomic<Phase> phase_;

  MemoryReserve reserve_;
  std::atomic<bool> has_lost_thread_ = false;

  CodeFinder finder_;
  std::atomic<bool> has_finder_ = false;
  bool is_run_target_;
  std::atomic<bool> has_own_code_ = false;  ///< An MPI library or hooks.
  std::atomic<unsigned long long> loads_noticed_ = 0;
  std::atomic<bool> keeps_totals_ = false;
  std::atomic<bool> has_tried_lone_journal_ = false;

  std::uint64_t job_id_ = 0;
  std::atomic<journal::Journal*> journal_ = nullptr;  ///< Never destroyed, since threads keep its buffers.
  int journal_failure_ = 0;                           ///< Why there is none.
  bool owns_directory_ = false;
  journal::Keeper keeper_;
  LabelTable labels_{journal_};

  std::mutex settings_mutex_;
  bool settings_in_use_ = false;

  pthread_key_t thread_exit_key_{};
  std::mutex threads_mutex_;
  std::vector<std::unique_ptr<ThreadRecorder>> threads_;
  std::vector<const LibraryCall*> further_calls_;  ///< Not in the finder's table.
  std::vector<const DescribedRegion*> described_regions_;
  bool has_started_counters_ = false;
  std::vector<std::string> counter_names_;

  std::unique_ptr<Metering> metering_;  ///< Null unless the settings ask for any.
  std::mutex metrics_mutex_;            ///< Keeps the notes in order.
  Nanoseconds metrics_noted_at_ = 0;

  std::atomic<bool> joined_ = false;
  std::atomic<bool> job_is_split_ = false;
  ThreadRecorder* mpi_thread_ = nullptr;  ///< The one that started MPI.
  ClockOffset first_offset_;

  std::atomic<Nanoseconds> start_up_ = 0;  ///< Apart from joining.
  Nanoseconds joining_ = 0;
};

}  // namespace tracefold
