#include "runtime/hooks/mpi_host.hpp"

#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

constinit thread_local WrapperState wrapper_state{kNow, HookMeter::kFirstSample};

namespace {

class SessionHost final : public MpiHost {
 public:
  explicit SessionHost(Session& session) : session_{session} {}

  ThreadVariables thread_variables() noexcept override { return {&tracefold_hook_state, &wrapper_state}; }

  Ticks now() noexcept override { return session_.clock().now(); }

  void append(Word header, Ticks ticks, std::span<const Word> words) noexcept override {
    if (const HookGuard guard; guard) append_slowly(header, ticks, words);
  }

  void sample_call(Ticks returned) noexcept override {
    const Ticks spent = now() - returned;
    wrapper_state.calls_until_sample = HookMeter::kCallsPerSample;
    ThreadRecorder* recorder = tracefold_hook_state.recorder;
    if (recorder != nullptr) recorder->hook_meter().add_call(spent);
  }

  void end_pause(Ticks start) noexcept override {
    session_.note_joined(start);
    append_record(header_of(RecordType::Pause), kNow, std::array{start});
  }

  void warn(std::string_view text) noexcept override {
    const OwnWork own_work;
    session_.warn(text);
  }

  void note_gap(std::string_view text) noexcept override {
    const OwnWork own_work;
    if (!session_.has_joined()) return session_.note_split_job(text);
    session_.note_unrecorded_messages(text);
  }

  void say_now(std::string_view text) noexcept override {
    const OwnWork own_work;
    FirstFailure{}.attempt([text] { say(text); });
  }

  void note_call(const LibraryCall& call) noexcept override {
    const OwnWork own_work;
    session_.note_call(call);
  }

  FileWatcher* files() noexcept override { return file_watcher; }

  bool join(Team& team, std::string_view library) noexcept override { return session_.join(team, library); }

  void note_communicator(const Communicator& communicator) noexcept override {
    const OwnWork own_work;
    session_.note_communicator(communicator);
  }

  void finish(Team& team, std::span<const Communicator> communicators) noexcept override {
    if (FileWatcher* const watcher = file_watcher) watcher->settle();
    session_.finish(team, communicators);
  }

 private:
  Session& session_;
};

}  // namespace

MpiHost& mpi_host() {
  static auto* const host = new SessionHost{*Session::instance()};
  return *host;
}

}  // namespace tracefold
