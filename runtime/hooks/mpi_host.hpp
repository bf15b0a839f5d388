// What the core offers an MPI adapter, which is loaded separately for the library that the program uses.
#pragma once

#include <span>
#include <string_view>

#include "model/team.hpp"
#include "runtime/hooks/file_watcher.hpp"
#include "runtime/hooks/library_hooks.hpp"

namespace tracefold {

class MpiHost {
 public:
  virtual ~MpiHost() = default;

  struct ThreadVariables {
    HookState* hooks;
    WrapperState* wrappers;
  };
  /// The calling thread's. They are initial-exec, so they lead to those of all threads.
  virtual ThreadVariables thread_variables() noexcept = 0;

  virtual Ticks now() noexcept = 0;
  /// For a record that try_append() has refused.
  virtual void append(Word header, Ticks ticks, std::span<const Word> words) noexcept = 0;
  /// The time since the call `returned` is a sample of what wrappers cost. Sets `calls_until_sample`.
  virtual void sample_call(Ticks returned) noexcept = 0;
  /// Marks the time since `start` as Tracefold's own.
  virtual void end_pause(Ticks start) noexcept = 0;

  virtual void warn(std::string_view text) noexcept = 0;
  /// A warning that some communication is not recorded.
  virtual void note_gap(std::string_view text) noexcept = 0;
  /// Prints at once, for when there may be no end of the run at which to do so.
  virtual void say_now(std::string_view text) noexcept = 0;

  /// For the journal, before the first record of a function that is not in the table of calls.
  virtual void note_call(const LibraryCall& call) noexcept = 0;

  /// Null unless POSIX and stdio calls are recorded.
  virtual FileWatcher* files() noexcept = 0;

  /// Collective. False if the job records nothing.
  virtual bool join(Team& team, std::string_view library) noexcept = 0;
  /// For the journal: each communicator once, in the order of their ids, and only after join().
  virtual void note_communicator(const Communicator& communicator) noexcept = 0;
  /// Collective. Operations name `communicators` by position.
  virtual void finish(Team& team, std::span<const Communicator> communicators) noexcept = 0;
};

MpiHost& mpi_host();

}  // namespace tracefold
