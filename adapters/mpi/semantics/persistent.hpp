// Requests that are set up once and started many times: messages, partitioned messages and collectives.
#pragma once

#include "adapters/mpi/semantics/collectives.hpp"
#include "adapters/mpi/semantics/point_to_point.hpp"
#include "adapters/mpi/semantics/request_lists.hpp"

namespace tracefold::mpi::meaning {

template <PendingRequest::Kind TheKind>
struct MessageInit : AfterSuccess<MessageInit<TheKind>> {
  static void record(Call& call, const op::Send& message, const MPI_Request* request) {
    if (message.comm == op::kNoComm) return;
    const op::Persist made{message.comm, message.peer, message.tag, message.bytes,
                           Call::requests().new_handle()};
    Call::requests().persistent.put(*request, {TheKind, made, nullptr});
    call.at_start(made);
  }

  static void describe(Call& call, const void* buffer, auto count, MPI_Datatype type, int peer, int tag,
                       MPI_Comm comm, MPI_Request* request) {
    const bool receives = TheKind != PendingRequest::Kind::Send;
    record(call, after_layout(call, side_of(call, receives, buffer, count, type, peer, tag, comm)), request);
  }

  /// All partitions together are one message. Their number is its argument.
  static void describe(Call& call, const void* /*buffer*/, int partitions, MPI_Count count, MPI_Datatype type,
                       int peer, int tag, MPI_Comm comm, MPI_Info /*info*/, MPI_Request* request) {
    call.at_start(op::Argument{partitions});
    record(call, envelope(call, partitions * count, type, peer, tag, comm), request);
  }
};
using SendInit = MessageInit<PendingRequest::Kind::Send>;
using RecvInit = MessageInit<PendingRequest::Kind::Receive>;
using PsendInit = SendInit;
using PrecvInit = MessageInit<PendingRequest::Kind::PartitionedReceive>;

/// The call's arguments end in the communicator, the hints and the request. No data moves yet, so the
/// collective is recorded as Arguments: its arrays, and then its fields but for the communicator.
template <class Meaning>
struct Persistent : AfterSuccess<Persistent<Meaning>> {
  static void announce(Call& call, auto... arguments) {
    call.await(call.join(call.peek(argument_from_end<2>(arguments...))));
  }

  static void describe(Call& call, auto... arguments) {
    MPI_Comm comm = argument_from_end<2>(arguments...);
    const auto planned = std::make_shared<PlannedCollective>();
    Part part{call, comm, call.comm(comm), &planned->arguments};
    if (!part.comm.is_known()) return;
    planned->call = Meaning::measure(part, arguments...);
    planned->made_by = call.mark();
    const op::Persist made{part.comm.id, op::kAnyPeer, op::kAnyTag, 0, Call::requests().new_handle()};
    Call::requests().persistent.put(*argument_from_end<0>(arguments...),
                                    {PendingRequest::Kind::Collective, made, planned});
    for (const std::int64_t value : planned->arguments) call.at_start(op::Argument{value});
    const auto fields = fields_of(planned->call);
    for (const std::int64_t value : std::span{fields}.subspan(1)) call.at_start(op::Argument{value});
    call.at_start(made);
  }
};

inline void restart(Call& call, MPI_Request before, MPI_Request* request) {
  RequestTable& requests = Call::requests();
  // Open MPI changes the handle if the request's last message is still on its way.
  const std::optional<PersistentRequest> known =
      *request == before ? requests.persistent.find(before) : requests.persistent.take(before);
  if (!known) return;
  if (*request != before) requests.persistent.put(*request, *known);
  requests.take(*request, request);  // Left over if its last completion failed.
  call.at_start(op::Restart{known->message.handle});
  if (known->collective) {
    for (const std::int64_t value : known->collective->arguments) call.at_start(op::Argument{value});
    // Ranks may start these in any order, so they have no number.
    const op::Collective& planned = known->collective->call;
    return start_collective(
        call, planned,
        note::Awaited::of(note::Kind::Collective, planned.comm, planned.root, 0, known->collective->made_by),
        request);
  }
  const op::Send message{known->message.comm, known->message.peer, known->message.tag, known->message.bytes};
  if (known->kind == PendingRequest::Kind::Send) return start_send(call, message, request);
  start_receive(call, message, request, known->kind);
}

struct Start : Frequent {
  static int run(Call& call, auto* real, MPI_Request* request) {
    MPI_Request before = handle_in(request);
    return call.on_success(call.forward(real, request), [&] { restart(call, before, request); });
  }
};

struct Startall : Frequent {
  static int run(Call& call, auto* real, int count, MPI_Request* requests) {
    HandlesBefore before{count, requests};
    return call.on_success(call.forward(real, count, requests), [&] {
      for (int i = 0; i < count; ++i) restart(call, before.all()[static_cast<std::size_t>(i)], requests + i);
    });
  }
};

/// A request has no id while another thread waits for it. Its handle is then the call's argument.
inline op::Partitions partitions_of(Call& call, int first, int count, MPI_Request request) {
  const op::Partitions partitions{first, count, Call::requests().id_of(request)};
  if (partitions.request == op::kNoRequest) {
    if (const std::optional<PersistentRequest> known = Call::requests().persistent.find(request))
      call.at_start(op::Argument{known->message.handle});
  }
  return partitions;
}

struct PreadyRange : AfterSuccess<PreadyRange> {
  static void describe(Call& call, int first, int last, MPI_Request request) {
    call.at_start(partitions_of(call, first, last - first + 1, request));
  }
};

struct Pready : AfterSuccess<Pready> {
  static void describe(Call& call, int partition, MPI_Request request) {
    PreadyRange::describe(call, partition, partition, request);
  }
};

struct PreadyList : AfterSuccess<PreadyList> {
  static void describe(Call& call, int count, const int* partitions, MPI_Request request) {
    for (int i = 0; i < count; ++i) Pready::describe(call, partitions[i], request);
  }
};

struct Parrived : AfterSuccess<Parrived> {
  static void describe(Call& call, MPI_Request request, int partition, const int* flag) {
    if (*flag != 0) return call.at_end(partitions_of(call, partition, 1, request));
    if (call.polled_in_vain()) list_polled_requests({&request, 1});
  }
};

}  // namespace tracefold::mpi::meaning
