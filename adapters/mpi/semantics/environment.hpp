// Starting and ending MPI, and the calls that are only timed.
#pragma once

#include <mutex>
#include <set>

#include "adapters/mpi/semantics/communicators.hpp"

namespace tracefold::mpi::meaning {

struct Timed : AtAnyTime, Frequent {
  static auto run(Call& /*call*/, auto* real, auto... arguments) { return real(arguments...); }
};

/// Tracefold's own start-up is a pause inside the call.
struct Init : AtAnyTime {
  static int run(Call& call, auto* real, auto... arguments) {
    return call.on_success(real(arguments...), [&call] { Job::start_with_world(call.host()); });
  }
};

// Open MPI 5 has sessions, though it calls itself MPI 3.1.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
/// Starting a session is a local matter, so without MPI_Init the job starts when all ranks first make a
/// communicator together, and finishes with the last session.
class OpenSessions {
 public:
  static void add(MPI_Session session) {
    const std::scoped_lock lock{mutex};
    sessions.insert(session);
  }

  static bool remove_and_see_if_last(MPI_Session session) {
    const std::scoped_lock lock{mutex};
    return sessions.erase(session) > 0 && sessions.empty();
  }

  static bool is_everybody(MPI_Group group) {
    const std::scoped_lock lock{mutex};
    MPI_Group world = MPI_GROUP_NULL;
    if (sessions.empty() ||
        PMPI_Group_from_session_pset(*sessions.begin(), "mpi://WORLD", &world) != MPI_SUCCESS)
      return false;
    int likeness = MPI_UNEQUAL;
    PMPI_Group_compare(group, world, &likeness);
    PMPI_Group_free(&world);
    return likeness == MPI_IDENT;
  }

 private:
  static inline std::mutex mutex;
  /// Never destroyed, since a session may be finalized at any point of the exit.
  static inline std::set<MPI_Session>& sessions = *new std::set<MPI_Session>;
};

struct SessionInit : AfterSuccess<SessionInit>, AtAnyTime {
  static void describe(Call& /*call*/, MPI_Info /*info*/, MPI_Errhandler /*handler*/, MPI_Session* session) {
    OpenSessions::add(*session);
  }
};

struct SessionFinalize : AtAnyTime {
  static int run(Call& /*call*/, auto* real, MPI_Session* session) {
    if (session != nullptr && OpenSessions::remove_and_see_if_last(*session)) Job::finish_with_sessions();
    return real(session);
  }
};

struct CommFromGroup : AtAnyTime {
  static int run(Call& call, auto* real, MPI_Group group, const char* tag, MPI_Info info,
                 MPI_Errhandler handler, MPI_Comm* created) {
    return call.on_success(real(group, tag, info, handler, created), [&] {
      if (!Job::has_been_started() && OpenSessions::is_everybody(group))
        Job::start(call.host(), *created, true);
      if (Job::current() != nullptr) record_creation(call, {}, *created, tag_from(tag));
    });
  }
};
#endif

}  // namespace tracefold::mpi::meaning
