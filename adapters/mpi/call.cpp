#include "adapters/mpi/call.hpp"

#include <string>

namespace tracefold::mpi {

CommInfo Call::look_up(MPI_Comm handle) {
  const CommInfo info = communicators().find(handle);
  if (!info.is_known() && handle != MPI_COMM_NULL)
    CoreLink::host().note_gap("messages to and from processes outside MPI_COMM_WORLD are not recorded");
  return info;
}

void Call::list_polled(note::Awaited awaited) noexcept {
  if (NoteWriter writer{Hooks{}.waits()}) writer.list_polled(awaited);
}

void Call::note_failure_of(const LibraryCall& function) {
  CoreLink::host().note_gap(std::string{function.name} +
                            " returned an error, so whatever it moved is not recorded");
}

void Call::note_lack_of_memory() noexcept {
  CoreLink::host().note_gap("out of memory: some MPI calls are recorded without their messages");
}

void Call::record_turns(Job& job, std::uint64_t entered) noexcept {
  try {
    for (const op::Turn& turn : job.turns.leave(entered))
      Hooks{}.operation(op::Turn::kKind, 0, fields_of(turn));
  } catch (...) {
    note_lack_of_memory();
  }
}

}  // namespace tracefold::mpi
