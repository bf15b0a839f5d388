// How a session is created, and how it takes warnings.
#include "runtime/session/session.hpp"

#include <unistd.h>

#include "model/markers.hpp"
#include "runtime/filter/exclusions.hpp"
#include "runtime/host.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/bad_settings.hpp"

namespace tracefold {
namespace {

constinit std::atomic<Session*> the_session{nullptr};

std::vector<std::string> own_command_line() {
  std::vector<std::string> words = words_in("/proc/self/cmdline");
  if (words.empty()) words.emplace_back(program_invocation_name);
  return words;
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
    exit_for_bad_settings(error.what());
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
  pthread_key_create(&thread_exit_key_, end_thread);
  pthread_atfork(nullptr, nullptr, leave_to_parent);
}

void Session::leave_to_parent() noexcept {
  if (instance() == nullptr) return;
  tracefold_hook_state.activity = Activity::Deaf;
  tracefold_hook_state.waits = nullptr;
  pthread_setspecific(instance()->thread_exit_key_, nullptr);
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

void Session::note_hidden_messages() noexcept {
  note_unrecorded_messages(kOffWarning);
  warnings_.add_quietly(kOffWarning, Loss::Messages);
}

void Session::note_split_job(std::string_view text) noexcept {
  warnings_.add_quietly(text, Loss::Messages);
  if (!job_is_split_.exchange(true) && is_recording() && is_first_launched())
    FirstFailure{}.attempt([&] { say("warning: " + std::string{text}); });
}

}  // namespace tracefold
