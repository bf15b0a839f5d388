#include "runtime/mpi_host.hpp"

#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session.hpp"
#include "runtime/thread_recorder.hpp"

namespace tracefold {
namespace {

class SessionHost final : public MpiHost {
 public:
  explicit SessionHost(Session& session) : session_{session} {}

  Nesting enter(const LibraryCall& call, Word frame, Word site) noexcept override {
    const Nesting before = std::exchange(tracefold_hook_state.nesting, Nesting::InCall);
    if (before != Nesting::InBinding)
      append_record(header_of(RecordType::LibraryEnter, address_of(&call)), kNow, std::array{frame, site});
    return before;
  }

  Ticks now() noexcept override { return session_.clock().now(); }

  void operation(EventKind kind, Ticks ticks, std::span<const std::int64_t> fields) noexcept override {
    append_operation(kind, ticks, fields);
  }

  void leave(Ticks ticks, Nesting before) noexcept override {
    if (before != Nesting::InBinding)
      append_record(header_of(RecordType::LibraryLeave), ticks, std::array<Word, 0>{});
    tracefold_hook_state.nesting = before;
    ThreadRecorder* recorder = tracefold_hook_state.recorder;
    if (before == Nesting::Outside && recorder != nullptr && ticks != kNow && recorder->hook_meter().is_due())
      recorder->hook_meter().add_call(now() - ticks);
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

  bool join(Team& team, std::string_view library) noexcept override { return session_.join(team, library); }

  void finish(Team& team, std::span<const Communicator> communicators) noexcept override {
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
