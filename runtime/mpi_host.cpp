#include "runtime/mpi_host.hpp"

#include "runtime/hooks.hpp"
#include "runtime/session.hpp"

namespace tracefold {
namespace {

class SessionHost final : public MpiHost {
 public:
  explicit SessionHost(Session& session) : session_{session} {}

  bool enter(const LibraryCall& call, Word frame, Word site) noexcept override {
    if (std::exchange(tracefold_hook_state.in_library_call, true)) return false;
    append_record(header_of(RecordType::LibraryEnter, address_of(&call)), kNow, std::array{frame, site});
    return true;
  }

  Ticks now() noexcept override { return session_.clock().now(); }

  void operation(EventKind kind, Ticks ticks, std::span<const std::int64_t> fields) noexcept override {
    append_operation(kind, ticks, fields);
  }

  void leave(Ticks ticks) noexcept override {
    append_record(header_of(RecordType::LibraryLeave), ticks, std::array<Word, 0>{});
    tracefold_hook_state.in_library_call = false;
  }

  void warn(std::string_view text) noexcept override {
    if (const HookGuard guard; guard) session_.warn(text);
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
