// Probes, and the receives of a message that a probe has taken.
#pragma once

#include "adapters/mpi/semantics/point_to_point.hpp"

namespace tracefold::mpi::meaning {

auto settled_envelope(Call& call, auto... arguments) {
  return call.settled([&call, arguments...] { return envelope(call, arguments...); });
}

/// `message` is null unless the probe takes the message for itself.
inline void record_probe(Call& call, const op::Send& posted, const MPI_Status& status,
                         const MPI_Message* message) {
  const op::Probe probe = matched(posted, status);
  if (message != nullptr && posted.peer != op::kNullPeer) Call::requests().messages.put(*message, probe);
  call.at_end(probe);
}

inline void note_vain_probe(Call& call, int source, int tag, MPI_Comm comm) {
  if (call.polled_in_vain()) [[unlikely]] {
    Call::list_polled(awaited_receive(call.comm_id(comm), source, tag));
  }
}

struct Probe : Frequent {
  static int run(Call& call, auto* real, int source, int tag, MPI_Comm comm, MPI_Status* given) {
    const StatusOut status{given};
    call.await(awaited_receive(call.peek(comm).id, source, tag));
    const auto posted = settled_envelope(call, 0, MPI_BYTE, source, tag, comm);
    return call.on_success(call.forward(real, source, tag, comm, status.get()),
                           [&] { record_probe(call, posted(), *status.get(), nullptr); });
  }
};

struct Iprobe : Frequent {
  static int run(Call& call, auto* real, int source, int tag, MPI_Comm comm, int* found, MPI_Status* given) {
    const StatusOut status{given};
    return call.on_success(call.forward(real, source, tag, comm, found, status.get()), [&] {
      if (*found == 0) return note_vain_probe(call, source, tag, comm);
      record_probe(call, envelope(call, 0, MPI_BYTE, source, tag, comm), *status.get(), nullptr);
    });
  }
};

struct Mprobe {
  static int run(Call& call, auto* real, int source, int tag, MPI_Comm comm, MPI_Message* message,
                 MPI_Status* given) {
    const StatusOut status{given};
    call.await(awaited_receive(call.peek(comm).id, source, tag));
    const auto posted = settled_envelope(call, 0, MPI_BYTE, source, tag, comm);
    return call.on_success(call.forward(real, source, tag, comm, message, status.get()),
                           [&] { record_probe(call, posted(), *status.get(), message); });
  }
};

struct Improbe : Frequent {
  static int run(Call& call, auto* real, int source, int tag, MPI_Comm comm, int* found, MPI_Message* message,
                 MPI_Status* given) {
    const StatusOut status{given};
    return call.on_success(call.forward(real, source, tag, comm, found, message, status.get()), [&] {
      if (*found == 0) return note_vain_probe(call, source, tag, comm);
      record_probe(call, envelope(call, 0, MPI_BYTE, source, tag, comm), *status.get(), message);
    });
  }
};

/// Taken before the receive frees the handle for another thread's probe.
inline op::Probe take_probed(const MPI_Message* message) {
  constexpr op::Probe kFromNobody{kSelfComm, op::kNullPeer, op::kAnyTag, 0, 0};
  return message == nullptr ? kFromNobody : Call::requests().messages.take(*message).value_or(kFromNobody);
}

inline Side probed_side(const op::Probe& probe, const void* buffer, std::int64_t count, MPI_Datatype type) {
  return side_with(probe.comm, probe.peer, probe.tag, kReceives, Datatypes::shape_of(buffer, count, type));
}

struct Mrecv {
  static int run(Call& call, auto* real, void* buffer, auto count, MPI_Datatype type, MPI_Message* message,
                 MPI_Status* status) {
    const op::Probe probe = take_probed(message);
    call.await(note::Awaited::of(note::Kind::Matched, probe.comm, probe.peer, probe.tag));
    const auto posted = call.settled([=] { return probed_side(probe, buffer, count, type); });
    return call.on_success(call.forward(real, buffer, count, type, message, status),
                           [&] { record_receive(call, probe, after_layout(call, posted()).bytes); });
  }
};

struct Imrecv {
  static int run(Call& call, auto* real, void* buffer, auto count, MPI_Datatype type, MPI_Message* message,
                 MPI_Request* request) {
    const op::Probe probe = take_probed(message);
    return call.on_success(call.forward(real, buffer, count, type, message, request), [&] {
      start_receive(call, after_layout(call, probed_side(probe, buffer, count, type)), request);
    });
  }
};

}  // namespace tracefold::mpi::meaning
