// A session's life inside one process. What the ranks do together is in session_team.cpp.
#include "runtime/session/session.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>

#include "model/markers.hpp"
#include "model/support/text.hpp"
#include "runtime/filter/exclusions.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/launcher_abort.hpp"

namespace tracefold {
namespace {

constinit std::atomic<Session*> the_session{nullptr};

std::vector<std::string> words_in(const std::string& path) {
  std::vector<std::string> words;
  std::ifstream file{path};
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

std::vector<std::string> own_command_line() {
  std::vector<std::string> words = words_in("/proc/self/cmdline");
  if (words.empty()) words.emplace_back(program_invocation_name);
  return words;
}

/// If so, a bad value may have been given to this rank alone, and rank 0 will not have named it.
bool launcher_has_good_settings() noexcept {
  FirstFailure failure;
  failure.attempt([] {
    const std::string launcher = "/proc/" + std::to_string(getppid());
    const std::vector<std::string> entries = words_in(launcher + "/environ");
    std::vector<const char*> environment(entries.size() + 1);
    std::ranges::transform(entries, environment.begin(), &std::string::c_str);
    load_filter(load_settings(environment.data()), launcher + "/cwd");
  });
  return !failure;
}

bool is_run_target() {
  const char* target = std::getenv(kRunPidVariable);
  return target != nullptr && target == std::to_string(getpid());
}

void start_filtering(const Settings& settings, char** environment) {
  std::optional<Filter> filter = load_filter(settings);
  if (!filter || !settings.modes.any()) return;
  use_filter(std::move(*filter));
  // A recorded program that this one starts in another directory would otherwise be stopped.
  // A shell has a setenv of its own, which does not work yet.
  const auto alias = settings.taken_from.find(kFilterVariable);
  const std::string name = (alias != settings.taken_from.end() ? alias->second : kFilterVariable) + "=";
  static auto* const entry = new std::string{name + std::filesystem::absolute(settings.filter_path).string()};
  for (; *environment != nullptr; ++environment) {
    if (std::string_view{*environment}.starts_with(name)) *environment = entry->data();
  }
}

constinit pthread_key_t thread_exit_key{};

void end_thread(void* recorder) {
  // The program's own destructors of thread data may yet call MPI, so this asks to run again after them.
  // The last of the rounds is left to the sanitizers.
  [[gnu::tls_model("initial-exec")]] static constinit thread_local int round = 0;
  if (++round < PTHREAD_DESTRUCTOR_ITERATIONS - 1 && pthread_setspecific(thread_exit_key, recorder) == 0)
    return;
  const SignalHold signals;
  tracefold_hook_state.activity = Activity::Deaf;
  const ProgramState saved;
  static_cast<ThreadRecorder*>(recorder)->end_thread();
}

}  // namespace

void Session::create(char** environment) noexcept {
  if (the_session != nullptr) return;
  const OwnWork own_work;
  try {
    remember_stderr();
    unload_history();  // Made here, so that no drain has to.
    auto* session = new Session{load_settings(environment)};
    start_filtering(session->settings_, environment);
    if (const Filter* filter = filter_in_use(); filter != nullptr && !filter->warning().empty())
      session->warn(filter->warning());
    session->start_up_ = monotonic_now() - session->clock_.start_time();
    the_session = session;
  } catch (const std::exception& error) {
    say_once_per_job(error.what());
    if (!is_first_launched() && launcher_has_good_settings()) say(error.what());
    ask_launcher_to_end_job(kBadInputStatus);
    _exit(kBadInputStatus);
  }
}

Session* Session::instance() noexcept { return the_session; }

Session::Session(Settings settings)
    : settings_{std::move(settings)},
      pid_{static_cast<std::uint64_t>(getpid())},
      facts_{.command = own_command_line(), .mpi_library = {}, .started_at = realtime_now(), .warnings = {}},
      directory_{settings_.directory, facts_.command.front()},
      spool_{settings_.scratch.empty() ? directory_.nearest_existing_parent().string() : settings_.scratch},
      phase_{settings_.modes.any() ? Phase::Recording : Phase::Over},
      is_run_target_{is_run_target()} {
  for (const std::string& warning : settings_.warnings) warn(warning);
  if (settings_.taken_from.contains("TRACEFOLD_DIR") &&
      !settings_.scorep.flag("SCOREP_OVERWRITE_EXPERIMENT_DIRECTORY").value_or(true))
    directory_.move_nothing();
  if (is_recording() && (settings_.watches_os || !settings_.metrics.empty()) && make_metering != nullptr)
    metering_ = make_metering(*this, settings_);
  pthread_key_create(&thread_exit_key, end_thread);
  pthread_atfork(nullptr, nullptr, leave_to_parent);
}

void Session::leave_to_parent() noexcept {
  if (instance() == nullptr) return;
  tracefold_hook_state.activity = Activity::Deaf;
  tracefold_hook_state.waits = nullptr;
  pthread_setspecific(thread_exit_key, nullptr);
  instance()->journal_ = nullptr;
  instance()->phase_ = Phase::Over;
}

const Settings& Session::settings_for_sinks() {
  const std::scoped_lock lock{settings_mutex_};
  settings_in_use_ = true;
  return settings_;
}

void Session::add_warning(std::string_view text, Loss loss) noexcept {
  journal::Journal* const journal = journal_;
  if (warnings_.add(text, loss) && journal != nullptr)
    FirstFailure{}.attempt([&] { journal->note(journal::warning_note(text, loss)); });
}

void Session::find_code_with(CodeFinder finder) noexcept {
  finder_ = std::move(finder);
  has_finder_ = true;
}

void Session::notice_new_code() noexcept {
  // The plugins of an MPI library have no hooks, and make no call that is recorded.
  if (!has_finder_ || !is_recording() ||
      (tracefold_hook_state.nesting != Nesting::Outside && filter_in_use() == nullptr))
    return;
  const OwnWork own_work;
  const unsigned long long loads = finder_.count_of_loads();
  if (loads == loads_noticed_) return;
  const Nanoseconds start = monotonic_now();
  try {
    const LoadedCode code = finder_.look();
    apply_filter_to_new_modules(code.instrumented, clock_.now());
    loads_noticed_ = loads;
    if (code.calls_view) keep_totals();
    if (code.has_mpi || !code.instrumented.empty()) has_own_code_ = true;
    if (journal::Journal* const journal = journal_) {
      journal->note_modules(code.instrumented);
    } else if (!code.instrumented.empty() && !code.has_mpi && launcher_size() == 1 && !joined_ &&
               !has_tried_lone_journal_.exchange(true)) {
      open_lone_journal();
    }
  } catch (...) {
    if (filter_in_use() != nullptr) warn("out of memory: the filter does not apply to all functions");
  }
  start_up_ += monotonic_now() - start;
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

void Session::note_unload(const Module& module, Ticks when) {
  // First, since a thread's notes may refer to it as soon as it is in the list.
  if (journal::Journal* const journal = journal_) journal->note_unload(module, when);
  tracefold::note_unload(module, when);
}

void Session::note_call(const LibraryCall& call) noexcept {
  if (!is_recording()) return;
  FirstFailure{}.attempt([&] {
    const std::scoped_lock lock{threads_mutex_};
    further_calls_.push_back(&call);
    if (journal::Journal* const journal = journal_) journal->note(journal::calls_note(std::array{&call}));
  });
}

void Session::note_region(const DescribedRegion& region) noexcept {
  using State = DescribedRegion::State;
  State expected = State::New;
  try {
    if (is_recording()) {
      const std::scoped_lock lock{threads_mutex_};
      if (region.state != State::New) return;
      described_regions_.push_back(&region);
      if (journal::Journal* const journal = journal_)
        journal->note(journal::regions_note(std::array{&region}));
      region.state = State::Recorded;
    }
  } catch (...) {
    note_loss("out of memory: some regions are not recorded");
  }
  region.state.compare_exchange_strong(expected, State::Silent);
}

void Session::note_communicator(const Communicator& communicator) noexcept {
  if (journal::Journal* const journal = journal_)
    FirstFailure{}.attempt([&] { journal->note(journal::communicator_note(communicator)); });
}

ThreadRecorder* Session::start_thread(HookState& state) noexcept {
  if (phase_ != Phase::Recording) return nullptr;
  try {
    const std::scoped_lock lock{threads_mutex_};
    if (phase_ != Phase::Recording) return nullptr;
    const Nanoseconds start = monotonic_now();
    if (metering_ && !std::exchange(has_started_counters_, true)) start_counters();
    ThreadMeters meters = metering_ ? metering_->start_thread() : ThreadMeters{};
    const bool is_main = static_cast<std::uint64_t>(gettid()) == pid_;
    threads_.push_back(std::make_unique<ThreadRecorder>(
        *this, &state, static_cast<std::uint32_t>(threads_.size()), is_main, std::move(meters)));
    pthread_setspecific(thread_exit_key, threads_.back().get());
    if (threads_.size() == 1) {
      // A program without MPI has no other moment at which this thread is sure to be at hand.
      threads_.back()->hook_meter().time_events(*threads_.back());
    }
    if (journal::Journal* const journal = journal_) threads_.back()->attach(*journal, keeper_.is_running());
    if (threads_.size() == 1) start_up_ += monotonic_now() - start;
    return threads_.back().get();
  } catch (...) {
    note_lost_thread();
    return nullptr;
  }
}

std::vector<ThreadRecorder*> Session::all_threads() {
  const std::scoped_lock lock{threads_mutex_};
  std::vector<ThreadRecorder*> all(threads_.size());
  std::ranges::transform(threads_, all.begin(), &std::unique_ptr<ThreadRecorder>::get);
  return all;
}

std::vector<ThreadRecorder*> Session::close_threads() {
  const std::scoped_lock lock{threads_mutex_};
  phase_ = Phase::Over;
  std::vector<ThreadRecorder*> usable;
  for (const auto& thread : threads_) {
    thread->close();
    if (!thread->is_broken()) usable.push_back(thread.get());
  }
  // Every rank has a thread 0, even if all its events came from others.
  if (std::ranges::none_of(usable, &ThreadRecorder::is_main)) {
    usable.push_back(
        threads_.emplace_back(std::make_unique<ThreadRecorder>(*this, nullptr, kNone, true, ThreadMeters{}))
            .get());
    usable.back()->close();
    if (usable.back()->is_broken()) throw std::bad_alloc{};
  }
  std::ranges::stable_sort(usable, {}, &ThreadRecorder::place);
  std::stable_partition(usable.begin(), usable.end(), std::mem_fn(&ThreadRecorder::is_main));
  // Readers take thread 0 for the one that stands for the rank in MPI.
  std::stable_partition(usable.begin(), usable.end(),
                        [this](const auto* thread) { return thread == mpi_thread_; });
  return usable;
}

void Session::alert_threads() noexcept {
  const std::scoped_lock lock{threads_mutex_};
  for (const auto& thread : threads_) thread->alert();
}

void Session::note_hidden_messages() noexcept {
  note_unrecorded_messages(kOffWarning);
  warnings_.add_quietly(kOffWarning, Loss::Messages);
}

void Session::note_split_job(std::string_view text) noexcept {
  warnings_.add_quietly(text, Loss::Messages);
  if (!job_is_split_.exchange(true) && is_recording() && is_first_launched())
    FirstFailure{}.attempt([&] { say("warning: " + std::string{text}); });
}

void Session::give_up(std::string_view reason) {
  if (phase_ == Phase::Recording && is_first_launched()) say("warning: " + std::string{reason});
  close_threads();
  withdraw_lone_journal();
}

/// Whether the threads have nothing but I/O and samples. It may close them.
bool Session::has_only_watched() {
  if (has_tried_lone_journal_) return false;
  bool has_watched = settings_.samples_per_second != 0;
  for (const ThreadRecorder* thread : close_threads()) {
    for (const Catalog::RegionSource& region : thread->catalog().regions()) {
      const bool is_watched = region.paradigm == Paradigm::Io || region.paradigm == Paradigm::Sampling;
      if (!is_watched && region.paradigm != Paradigm::Measurement) return false;
      has_watched |= is_watched;
    }
  }
  return has_watched;
}

/// A script under `tracefold run` records nothing itself, and must not displace what its children wrote.
bool Session::is_program_of_run() const {
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  const auto seconds = [](const rusage& usage) {
    return static_cast<double>(usage.ru_utime.tv_sec) + 1e-6 * static_cast<double>(usage.ru_utime.tv_usec);
  };
  const bool did_the_work = settings_.samples_per_second != 0 && seconds(own) > 0.05 + 4 * seconds(children);
  return is_run_target_ && (children.ru_minflt == 0 || did_the_work);
}

void Session::finish_alone() noexcept {
  if (phase_ != Phase::Recording || static_cast<std::uint64_t>(getpid()) != pid_) return;
  const OwnWork own_work;
  reserve_.release();
  try {
    if (joined_) {
      keeper_.stop();
      checkpoint_threads();
      if (is_first_launched()) {
        say("the program ended without MPI_Finalize; 'tracefold recover " + directory_.path().string() +
            "' writes what was recorded");
      }
      return;
    }
    if (all_threads().empty() && !has_lost_thread_) {
      if (!is_program_of_run()) return withdraw_lone_journal();
      if (!job_is_split_)
        warn(
            "the program made no MPI call and has no instrumented function, so only its run time was "
            "recorded");
    } else if (!has_lost_thread_ && !is_program_of_run() && has_only_watched()) {
      return withdraw_lone_journal();
    }
  } catch (...) {
    return;
  }
  SoloTeam team;
  finish(team, {});
}

}  // namespace tracefold
