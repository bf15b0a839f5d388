// Making and freeing communicators. Each such call takes the parent first.
#pragma once

#include <tuple>

#include "adapters/mpi/call.hpp"

namespace tracefold::mpi::meaning {

template <std::size_t FromEnd>
auto argument_from_end(auto... arguments) {
  return std::get<sizeof...(arguments) - 1 - FromEnd>(std::tuple{arguments...});
}

struct CommCreate : AfterSuccess<CommCreate> {
  static void describe(Call& call, MPI_Comm comm, auto... rest) {
    const CommInfo parent = call.comm(comm);
    call.at_end(
        op::CommCreate{parent.id, Call::communicators().add(*argument_from_end<0>(rest...), parent).id});
  }
};

struct CommDup : AfterSuccess<CommDup> {
  static void describe(Call& call, MPI_Comm comm, auto... rest) {
    const CommInfo parent = call.comm(comm);
    const CommInfo copy = Call::communicators().define_copy(parent);
    Call::communicators().attach(*argument_from_end<0>(rest...), copy);
    call.at_end(op::CommCreate{parent.id, copy.id});
  }
};

/// The copy is numbered now, since ranks start such calls in one order but may complete them in any.
struct CommIdup : AfterSuccess<CommIdup> {
  static void describe(Call& call, MPI_Comm comm, auto... rest) {
    const CommInfo parent = call.comm(comm);
    const CommInfo copy = Call::communicators().define_copy(parent);
    Call::requests().add(
        argument_from_end<0>(rest...),
        {.kind = PendingRequest::Kind::CommCopy, .comm = copy, .new_comm = argument_from_end<1>(rest...)});
    call.at_end(op::CommCreate{parent.id, copy.id});
  }
};

/// A rank outside the grid gets no definition to find these in, and needs them for a replay all the same.
struct CartCreate : AfterSuccess<CartCreate> {
  static void describe(Call& call, MPI_Comm comm, int dimensions, const int* sizes, const int* periodic,
                       int /*reorder*/, MPI_Comm* created) {
    for (int axis = 0; axis < dimensions; ++axis) call.at_start(op::Argument{sizes[axis]});
    for (int axis = 0; axis < dimensions; ++axis) call.at_start(op::Argument{periodic[axis] != 0 ? 1 : 0});
    CommCreate::describe(call, comm, created);
  }
};

struct CartSub : AfterSuccess<CartSub> {
  static void describe(Call& call, MPI_Comm comm, const int* remains, MPI_Comm* created) {
    int dimensions = 0;
    PMPI_Cartdim_get(comm, &dimensions);
    for (int axis = 0; axis < dimensions; ++axis) call.at_start(op::Argument{remains[axis] != 0 ? 1 : 0});
    CommCreate::describe(call, comm, created);
  }
};

struct CommFree {
  /// Libraries free their own communicator in an attribute's callback. A replay has to, or it runs out.
  static void note_nested(MpiHost& host, MPI_Comm* comm) noexcept {
    if (Job::current() == nullptr || comm == nullptr) return;
    const std::int64_t id = Call::communicators().id_if_known(*comm);
    if (id != op::kNoComm) host.operation(EventKind::CommFree, 0, fields_of(op::CommFree{id}));
  }

  static int run(Call& call, auto* real, MPI_Comm* comm) {
    CommInfo freed;
    if (comm != nullptr && *comm != MPI_COMM_NULL)
      call.on_success(MPI_SUCCESS, [&] { freed = call.comm(*comm); });
    return call.on_success(call.forward(real, comm), [&] { call.at_end(op::CommFree{freed.id}); });
  }
};

}  // namespace tracefold::mpi::meaning
