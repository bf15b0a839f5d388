// Making and freeing communicators. The new one is the last argument, or the one before the request.
#pragma once

#include <string_view>

#include "adapters/mpi/semantics/meaning.hpp"

namespace tracefold::mpi::meaning {

/// The two sides of a new intercommunicator have different parents, so its definition names none.
inline void record_creation(Call& call, const CommInfo& parent, MPI_Comm created, std::uint32_t tag = 0,
                            bool parent_is_common = true) {
  const CommInfo made = Call::communicators().add(created, parent_is_common ? parent : CommInfo{}, tag);
  if (parent.is_known() || made.is_known()) call.at_end(op::CommCreate{parent.id, made.id});
}

/// FNV-1a, which is the same on all ranks whatever they were built with.
inline std::uint32_t tag_from(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return hash;
}

struct CommCreate : AfterMeeting<CommCreate> {
  static void describe(Call& call, MPI_Comm comm, auto... rest) {
    record_creation(call, call.comm(comm), *argument_from_end<0>(rest...));
  }
};

/// Only the group takes part, so it is not one of the communicator's collectives.
struct CommCreateGroup : AfterSuccess<CommCreateGroup> {
  static void announce(Call& call, MPI_Comm comm, auto... /*rest*/) {
    call.await(note::Awaited::of(note::Kind::Other, call.peek(comm).id));
  }

  static void describe(Call& call, MPI_Comm comm, MPI_Group /*group*/, int tag, MPI_Comm* created) {
    record_creation(call, call.comm(comm), *created, static_cast<std::uint32_t>(tag));
  }
};

struct IntercommCreate : AfterMeeting<IntercommCreate> {
  static void describe(Call& call, MPI_Comm local, auto... rest) {
    record_creation(call, call.comm(local), *argument_from_end<0>(rest...), 0, false);
  }
};

struct IntercommFromGroups : AfterSuccess<IntercommFromGroups> {
  static void describe(Call& call, auto... arguments) {
    record_creation(call, {}, *argument_from_end<0>(arguments...),
                    tag_from(argument_from_end<3>(arguments...)));
  }
};

struct Connect : AfterMeeting<Connect, 3> {
  static void describe(Call& call, const char* /*port*/, MPI_Info /*info*/, int /*root*/, MPI_Comm local,
                       MPI_Comm* created) {
    IntercommCreate::describe(call, local, created);
  }
};

inline void record_copy(Call& call, MPI_Comm comm, MPI_Comm copy) {
  const CommInfo parent = call.comm(comm);
  const CommInfo made = Call::communicators().add_copy(copy, parent);
  if (parent.is_known()) call.at_end(op::CommCreate{parent.id, made.id});
}

struct CommDup : AfterMeeting<CommDup> {
  static void describe(Call& call, MPI_Comm comm, auto... rest) {
    record_copy(call, comm, *argument_from_end<0>(rest...));
    Call::communicators().watch(*argument_from_end<0>(rest...));
  }
};

/// The copy is numbered now, since ranks start such calls in one order but may complete them in any.
/// Both families give out its handle now too; their Fortran bindings depend on that.
struct CommIdup : AfterSuccess<CommIdup> {
  static void describe(Call& call, MPI_Comm comm, auto... rest) {
    record_copy(call, comm, *argument_from_end<1>(rest...));
    Call::requests().add(argument_from_end<0>(rest...), {.awaited = call.join(call.comm(comm))});
  }
};

/// A rank outside the grid gets no definition to find these in, and needs them for a replay all the same.
struct CartCreate : AfterMeeting<CartCreate> {
  static void describe(Call& call, MPI_Comm comm, int dimensions, const int* sizes, const int* periodic,
                       int /*reorder*/, MPI_Comm* created) {
    for (int axis = 0; axis < dimensions; ++axis) call.at_start(op::Argument{sizes[axis]});
    for (int axis = 0; axis < dimensions; ++axis) call.at_start(op::Argument{periodic[axis] != 0 ? 1 : 0});
    CommCreate::describe(call, comm, created);
  }
};

struct CartSub : AfterMeeting<CartSub> {
  static void describe(Call& call, MPI_Comm comm, const int* remains, MPI_Comm* created) {
    int dimensions = 0;
    PMPI_Cartdim_get(comm, &dimensions);
    for (int axis = 0; axis < dimensions; ++axis) call.at_start(op::Argument{remains[axis] != 0 ? 1 : 0});
    CommCreate::describe(call, comm, created);
  }
};

struct CommFree {
  static int run(Call& call, auto* real, MPI_Comm* comm) {
    MPI_Comm handle = comm == nullptr ? MPI_COMM_NULL : *comm;
    CommInfo freed;
    if (handle != MPI_COMM_NULL) call.safely([&] { freed = Call::communicators().begin_freeing(handle); });
    call.await(call.join(freed));
    return call.on_success(call.forward(real, comm), [&] {
      Call::communicators().forget(handle, freed);
      call.at_end(op::CommFree{freed.id});
    });
  }
};

}  // namespace tracefold::mpi::meaning
