// What the core offers an MPI adapter, which is loaded separately for the library that the program uses.
#pragma once

#include <span>
#include <string_view>

#include "model/team.hpp"
#include "runtime/clock.hpp"
#include "runtime/record.hpp"

namespace tracefold {

class MpiHost {
 public:
  virtual ~MpiHost() = default;

  /// Returns what leave() has to restore. Inside a binding, neither records anything.
  virtual Nesting enter(const LibraryCall& call, Word frame, Word site) noexcept = 0;
  virtual Ticks now() noexcept = 0;
  /// `ticks` of 0 stand for the time of the event before.
  virtual void operation(EventKind kind, Ticks ticks, std::span<const std::int64_t> fields) noexcept = 0;
  virtual void leave(Ticks ticks, Nesting before) noexcept = 0;
  /// Marks the time since `start` as Tracefold's own.
  virtual void end_pause(Ticks start) noexcept = 0;

  virtual void warn(std::string_view text) noexcept = 0;
  /// A warning that some communication is not recorded.
  virtual void note_gap(std::string_view text) noexcept = 0;
  /// Prints at once, for when there may be no end of the run at which to do so.
  virtual void say_now(std::string_view text) noexcept = 0;

  /// Collective. False if the job records nothing.
  virtual bool join(Team& team, std::string_view library) noexcept = 0;
  /// Collective. Operations name `communicators` by position.
  virtual void finish(Team& team, std::span<const Communicator> communicators) noexcept = 0;
};

MpiHost& mpi_host();

}  // namespace tracefold
