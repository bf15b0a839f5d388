// Sends and receives. Counts are `auto`, which covers the large-count forms.
#pragma once

#include "adapters/mpi/semantics/meaning.hpp"

namespace tracefold::mpi::meaning {

inline op::Probe matched(const op::Send& posted, const MPI_Status& status) {
  if (posted.peer == op::kNullPeer) return {posted.comm, posted.peer, posted.tag, 0, 0};
  return {posted.comm, status.MPI_SOURCE, status.MPI_TAG, bytes_in(status),
          (posted.peer == op::kAnyPeer ? op::kWildcardPeer : 0) |
              (posted.tag == op::kAnyTag ? op::kWildcardTag : 0)};
}

inline void record_receive(Call& call, const op::Probe& match, std::int64_t capacity) {
  call.at_end(op::Receive{match.comm, match.peer, match.tag, match.bytes, capacity, match.wildcards});
}

inline std::int64_t new_request_for(const op::Send& message) {
  return message.peer == op::kNullPeer || message.comm == op::kNoComm ? op::kNoRequest
                                                                      : Call::requests().next_id();
}

inline note::Awaited awaited(note::Kind kind, const op::Send& message) {
  return note::Awaited::of(kind, message.comm, message.peer, message.tag);
}

inline note::Awaited awaited_receive(std::int64_t comm, int source, int tag) {
  return note::Awaited::of(note::Kind::Receive, comm, peer_of(source), tag_of(tag));
}

/// Also notes it as the thread's latest.
inline note::Awaited awaited_send(Call& call, std::int64_t comm, int destination, int tag) {
  const auto send = note::Awaited::of(note::Kind::Send, comm, peer_of(destination), tag_of(tag));
  call.note_send(send);
  return send;
}

inline std::int64_t record_send_start(Call& call, const op::Send& message) {
  call.note_send(awaited(note::Kind::Send, message));
  const std::int64_t id = new_request_for(message);
  call.at_start(op::SendStart{message.comm, message.peer, message.tag, message.bytes, id});
  return id;
}

// A request with no message behind it is still entered in the table: its handle may be shared with a real
// one, whose completion it must not take.

inline void start_send(Call& call, const op::Send& message, const MPI_Request* variable) {
  Call::requests().add(variable, {.kind = PendingRequest::Kind::Send,
                                  .id = record_send_start(call, message),
                                  .awaited = awaited(note::Kind::Send, message)});
}

inline void start_receive(Call& call, const op::Send& posted, const MPI_Request* variable,
                          PendingRequest::Kind kind = PendingRequest::Kind::Receive,
                          std::int64_t send_id = op::kNoRequest) {
  const std::int64_t id = new_request_for(posted);
  const bool also_sends = kind == PendingRequest::Kind::SendAndReceive;
  Call::requests().add(variable,
                       {.kind = kind,
                        .id = id,
                        .send_id = send_id,
                        .awaited = awaited(also_sends ? note::Kind::Exchange : note::Kind::Receive, posted),
                        .capacity = posted.bytes});
  call.at_start(op::ReceiveStart{posted.comm, posted.peer, posted.tag, posted.bytes, id});
}

inline op::Send envelope(Call& call, std::int64_t count, MPI_Datatype type, int peer, int tag,
                         MPI_Comm comm) {
  return {call.comm_id(comm), peer_of(peer), tag_of(tag), bytes_of(count, type)};
}

/// Comes before the message's own operation.
inline void record_layout(Call& call, std::int64_t comm, const op::Layout& layout) {
  if (layout.block != 0 && comm != op::kNoComm) [[unlikely]] {
    call.at_start(layout);
  }
}

inline constexpr bool kSends = false;
inline constexpr bool kReceives = true;

/// One direction of a call.
struct Side {
  op::Send message;
  op::Layout layout;
};

inline Side side_with(std::int64_t comm, std::int64_t peer, std::int64_t tag, bool receives,
                      const BufferShape& shape) {
  return {{comm, peer, tag, shape.bytes}, {receives ? 1 : 0, shape.block, shape.stride}};
}

inline Side side_of(Call& call, bool receives, const void* buffer, std::int64_t count, MPI_Datatype type,
                    int peer, int tag, MPI_Comm comm) {
  const std::int64_t id = call.comm_id(comm);
  return side_with(id, peer_of(peer), tag_of(tag), receives, Datatypes::shape_of(buffer, count, type));
}

auto settled_side(Call& call, auto... arguments) {
  return call.settled([&call, arguments...] { return side_of(call, arguments...); });
}

/// Returns the message, to be recorded next.
inline op::Send after_layout(Call& call, const Side& side) {
  record_layout(call, side.message.comm, side.layout);
  return side.message;
}

inline void record_receive(Call& call, const Side& posted, const MPI_Status& status) {
  record_receive(call, matched(after_layout(call, posted), status), posted.message.bytes);
}

struct Send : Frequent {
  static int run(Call& call, auto* real, const void* buffer, auto count, MPI_Datatype type, int peer, int tag,
                 MPI_Comm comm) {
    call.await(awaited_send(call, call.peek(comm).id, peer, tag));
    const auto sent = settled_side(call, kSends, buffer, count, type, peer, tag, comm);
    return call.on_success(call.forward(real, buffer, count, type, peer, tag, comm),
                           [&] { call.at_start(after_layout(call, sent())); });
  }
};

struct Isend : AfterSuccess<Isend>, Frequent {
  static void describe(Call& call, const void* buffer, auto count, MPI_Datatype type, int peer, int tag,
                       MPI_Comm comm, MPI_Request* request) {
    const Side sent = side_of(call, kSends, buffer, count, type, peer, tag, comm);
    start_send(call, after_layout(call, sent), request);
  }
};

struct Irecv : AfterSuccess<Irecv>, Frequent {
  static void describe(Call& call, void* buffer, auto count, MPI_Datatype type, int peer, int tag,
                       MPI_Comm comm, MPI_Request* request) {
    const Side posted = side_of(call, kReceives, buffer, count, type, peer, tag, comm);
    start_receive(call, after_layout(call, posted), request);
  }
};

struct Recv : Frequent {
  static int run(Call& call, auto* real, void* buffer, auto count, MPI_Datatype type, int source, int tag,
                 MPI_Comm comm, MPI_Status* given) {
    const StatusOut status{given};
    call.await(awaited_receive(call.peek(comm).id, source, tag));
    const auto posted = settled_side(call, kReceives, buffer, count, type, source, tag, comm);
    return call.on_success(call.forward(real, buffer, count, type, source, tag, comm, status.get()),
                           [&] { record_receive(call, posted(), *status.get()); });
  }
};

struct Sendrecv : Frequent {
  static int run(Call& call, auto* real, const void* out, auto out_count, MPI_Datatype out_type,
                 int destination, int out_tag, void* in, auto in_count, MPI_Datatype in_type, int source,
                 int in_tag, MPI_Comm comm, MPI_Status* given) {
    const StatusOut status{given};
    const std::int64_t id = call.peek(comm).id;
    call.await(awaited_receive(id, source, in_tag), awaited_send(call, id, destination, out_tag));
    const auto sent = settled_side(call, kSends, out, out_count, out_type, destination, out_tag, comm);
    const auto posted = settled_side(call, kReceives, in, in_count, in_type, source, in_tag, comm);
    const int result = call.forward(real, out, out_count, out_type, destination, out_tag, in, in_count,
                                    in_type, source, in_tag, comm, status.get());
    return call.on_success(result, [&] {
      call.at_start(after_layout(call, sent()));
      record_receive(call, posted(), *status.get());
    });
  }
};

struct SendrecvReplace {
  static int run(Call& call, auto* real, void* buffer, auto count, MPI_Datatype type, int destination,
                 int out_tag, int source, int in_tag, MPI_Comm comm, MPI_Status* given) {
    auto replace = [&](auto... arguments) {
      return real(buffer, count, type, destination, out_tag, source, in_tag, comm,
                  argument_from_end<0>(arguments...));
    };
    return Sendrecv::run(call, &replace, buffer, count, type, destination, out_tag, buffer, count, type,
                         source, in_tag, comm, given);
  }
};

struct Isendrecv : AfterSuccess<Isendrecv> {
  static void describe(Call& call, const void* out, auto out_count, MPI_Datatype out_type, int destination,
                       int out_tag, void* in, auto in_count, MPI_Datatype in_type, int source, int in_tag,
                       MPI_Comm comm, MPI_Request* request) {
    const Side sent = side_of(call, kSends, out, out_count, out_type, destination, out_tag, comm);
    const Side posted = side_of(call, kReceives, in, in_count, in_type, source, in_tag, comm);
    const std::int64_t send_id = record_send_start(call, after_layout(call, sent));
    start_receive(call, after_layout(call, posted), request, PendingRequest::Kind::SendAndReceive, send_id);
  }
};

struct IsendrecvReplace : AfterSuccess<IsendrecvReplace> {
  static void describe(Call& call, void* buffer, auto count, MPI_Datatype type, int destination, int out_tag,
                       int source, int in_tag, MPI_Comm comm, MPI_Request* request) {
    Isendrecv::describe(call, buffer, count, type, destination, out_tag, buffer, count, type, source, in_tag,
                        comm, request);
  }
};

}  // namespace tracefold::mpi::meaning
