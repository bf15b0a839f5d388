// Starting and ending MPI, and the calls that are only timed.
#pragma once

#include <atomic>
#include <string>

#include "adapters/mpi/call.hpp"

namespace tracefold::mpi::meaning {

struct Timed {
  static auto run(Call& call, auto* real, auto... arguments) { return call.forward(real, arguments...); }
};

struct Opaque : AfterSuccess<Opaque> {
  static void describe(Call& call, auto... /*arguments*/) {
    // Enough to keep a loop of such calls cheap; the session drops any repeats that get through.
    static std::atomic<const char*> last_named;
    if (last_named.exchange(call.name(), std::memory_order_relaxed) == call.name()) return;
    call.host().warn(std::string{call.name()} + " is timed, but the data that it moves is not recorded");
  }
};

/// Tracefold's own start-up counts as part of the call.
struct Init {
  static int run(Call& call, auto* real, auto... arguments) {
    return call.on_success(real(arguments...), [&call] { Job::start(call.host()); });
  }
};

struct SessionInit : AfterSuccess<SessionInit> {
  static void describe(Call& call, auto... /*arguments*/) {
    if (Job::current() != nullptr) return;
    call.host().warn(
        "MPI sessions are not supported: without MPI_Init, each process writes results of its own, with no "
        "messages");
  }
};

/// The job finishes inside it, through an attribute.
struct Finalize : Timed {};

}  // namespace tracefold::mpi::meaning
