// Windows, their synchronization, and access to them.
#pragma once

#include "adapters/mpi/semantics/meaning.hpp"

namespace tracefold::mpi::meaning {

using op::AccessKind;
using op::SyncKind;

inline WindowInfo window_of(MPI_Win window) {
  return Job::current()->windows.find(window).value_or(WindowInfo{});
}

inline void record_window(Call& call, MPI_Comm comm, MPI_Win window, std::int64_t bytes, bool is_allocated) {
  const CommInfo parent = call.comm(comm);
  const std::int64_t id = Call::communicators().define_copy(parent, Communicator::Kind::Window);
  Job::current()->windows.put(window, {id, is_allocated});
  call.at_end(op::WindowCreate{parent.id, id, bytes, is_allocated ? 1 : 0});
}

struct WinCreate : AfterMeeting<WinCreate, 4> {
  static void describe(Call& call, void* /*base*/, MPI_Aint bytes, auto /*unit*/, MPI_Info /*info*/,
                       MPI_Comm comm, MPI_Win* window) {
    record_window(call, comm, *window, bytes, false);
  }
};

struct WinAllocate : AfterMeeting<WinAllocate, 3> {
  static void describe(Call& call, MPI_Aint bytes, auto /*unit*/, MPI_Info /*info*/, MPI_Comm comm,
                       void* /*base*/, MPI_Win* window) {
    record_window(call, comm, *window, bytes, true);
  }
};

struct WinCreateDynamic : AfterMeeting<WinCreateDynamic, 1> {
  static void describe(Call& call, MPI_Info /*info*/, MPI_Comm comm, MPI_Win* window) {
    record_window(call, comm, *window, 0, false);
  }
};

struct WinFree {
  static int run(Call& call, auto* real, MPI_Win* window) {
    const std::optional<WindowInfo> freed =
        window == nullptr ? std::nullopt : Job::current()->windows.take(*window);
    if (freed && freed->id != op::kNoComm) call.await(call.join(freed->id, freed->collectives + 1));
    return call.on_success(call.forward(real, window), [&] {
      if (freed && freed->id != op::kNoComm)
        call.at_end(op::WindowFree{freed->id, freed->is_allocated ? 1 : 0});
    });
  }
};

inline void record_access(Call& call, AccessKind kind, int target, std::int64_t sent, std::int64_t received,
                          MPI_Win window, const MPI_Request* variable = nullptr) {
  const std::int64_t id = target == MPI_PROC_NULL ? op::kNoComm : window_of(window).id;
  const std::int64_t request =
      variable == nullptr || id == op::kNoComm ? op::kNoRequest : Call::requests().next_id();
  if (variable != nullptr)
    Call::requests().add(variable, {.kind = PendingRequest::Kind::RemoteAccess,
                                    .id = request,
                                    .awaited = note::Awaited::of(note::Kind::Window, id, peer_of(target))});
  if (id != op::kNoComm) call.at_start(op::RemoteAccess{id, target, kind, sent, received, request});
}

// `request` is there in the forms that have one.

template <AccessKind TheKind>
struct Transfer : AfterSuccess<Transfer<TheKind>>, Frequent {
  static void describe(Call& call, const void* /*origin*/, auto count, MPI_Datatype type, int target,
                       MPI_Aint /*offset*/, auto target_count, MPI_Datatype target_type, MPI_Win window,
                       auto... request) {
    // The side that the data goes to may have room for more.
    if (TheKind == AccessKind::Put)
      return record_access(call, TheKind, target, bytes_of(count, type), 0, window, request...);
    record_access(call, TheKind, target, 0, bytes_of(target_count, target_type), window, request...);
  }
};
using Put = Transfer<AccessKind::Put>;
using Get = Transfer<AccessKind::Get>;

struct Accumulate : AfterSuccess<Accumulate>, Frequent {
  static void describe(Call& call, const void* /*origin*/, auto count, MPI_Datatype type, int target,
                       MPI_Aint /*offset*/, auto /*target_count*/, MPI_Datatype /*target_type*/,
                       MPI_Op /*how*/, MPI_Win window, auto... request) {
    record_access(call, AccessKind::Accumulate, target, bytes_of(count, type), 0, window, request...);
  }
};

/// With MPI_NO_OP, the origin's arguments mean nothing.
struct GetAccumulate : AfterSuccess<GetAccumulate>, Frequent {
  static void describe(Call& call, const void* /*origin*/, auto count, MPI_Datatype type, void* /*result*/,
                       auto /*result_count*/, MPI_Datatype /*result_type*/, int target, MPI_Aint /*offset*/,
                       auto target_count, MPI_Datatype target_type, MPI_Op how, MPI_Win window,
                       auto... request) {
    record_access(call, AccessKind::GetAccumulate, target, how == MPI_NO_OP ? 0 : bytes_of(count, type),
                  bytes_of(target_count, target_type), window, request...);
  }
};

struct FetchAndOp : AfterSuccess<FetchAndOp>, Frequent {
  static void describe(Call& call, const void* origin, void* result, MPI_Datatype type, int target,
                       MPI_Aint offset, MPI_Op how, MPI_Win window) {
    GetAccumulate::describe(call, origin, 1, type, result, 1, type, target, offset, 1, type, how, window);
  }
};

/// Both the new value and the one to compare with are sent.
struct CompareAndSwap : AfterSuccess<CompareAndSwap>, Frequent {
  static void describe(Call& call, const void* /*origin*/, const void* /*compare*/, void* /*result*/,
                       MPI_Datatype type, int target, MPI_Aint /*offset*/, MPI_Win window) {
    record_access(call, AccessKind::CompareAndSwap, target, bytes_of(2, type), bytes_of(1, type), window);
  }
};

inline void record_sync(Call& call, SyncKind kind, const WindowInfo& info, std::int64_t peer = op::kAnyPeer) {
  if (info.id == op::kNoComm || peer == op::kNullPeer) return;
  op::WindowSync sync{info.id, peer, kind, op::kNoComm};
  if (kind == SyncKind::Start || kind == SyncKind::Complete) sync.group = info.access_group;
  if (kind == SyncKind::Post || kind == SyncKind::Wait) sync.group = info.exposure_group;
  if (kind == SyncKind::LockShared || kind == SyncKind::LockExclusive) return call.at_start(sync);
  call.at_end(sync);
}

/// Notes that the call may wait for `peer`.
inline WindowInfo await_window(Call& call, MPI_Win window, std::int64_t peer = op::kAnyPeer) {
  const WindowInfo info = window_of(window);
  call.await(note::Awaited::of(note::Kind::Window, info.id, peer));
  return info;
}

/// For one rank, or for all if none is named.
template <SyncKind TheKind>
struct Sync : Frequent {
  static int run(Call& call, auto* real, MPI_Win window) {
    const WindowInfo info = await_window(call, window);
    return call.on_success(call.forward(real, window), [&] { record_sync(call, TheKind, info); });
  }
  static int run(Call& call, auto* real, int rank, MPI_Win window) {
    const WindowInfo info = await_window(call, window, peer_of(rank));
    return call.on_success(call.forward(real, rank, window),
                           [&] { record_sync(call, TheKind, info, peer_of(rank)); });
  }
};
using WinComplete = Sync<SyncKind::Complete>;
using WinWait = Sync<SyncKind::Wait>;
using WinUnlock = Sync<SyncKind::Unlock>;
using WinFlush = Sync<SyncKind::Flush>;
using WinFlushLocal = Sync<SyncKind::FlushLocal>;

/// If there are any, as an argument with one bit for each of these.
inline void record_hints(Call& call, int hints) {
  std::int64_t bits = 0;
  std::int64_t bit = 1;
  for (const int hint :
       {MPI_MODE_NOCHECK, MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE, MPI_MODE_NOSUCCEED}) {
    if ((hints & hint) != 0) bits |= bit;
    bit *= 2;
  }
  if (bits != 0) call.at_start(op::Argument{bits});
}

template <SyncKind TheKind>
struct SyncWithHints {
  static int run(Call& call, auto* real, int hints, MPI_Win window) {
    const WindowInfo info = TheKind == SyncKind::Fence ? await_members(call, Job::current()->windows, window)
                                                       : await_window(call, window);
    return call.on_success(call.forward(real, hints, window), [&] {
      record_hints(call, hints);
      record_sync(call, TheKind, info);
    });
  }
};
using WinFence = SyncWithHints<SyncKind::Fence>;
using WinLockAll = SyncWithHints<SyncKind::LockShared>;

template <SyncKind TheKind, std::int64_t WindowInfo::*Group>
struct OpenEpoch : AfterSuccess<OpenEpoch<TheKind, Group>> {
  static void announce(Call& call, MPI_Group /*group*/, int /*hints*/, MPI_Win window) {
    await_window(call, window);
  }

  static void describe(Call& call, MPI_Group group, int /*hints*/, MPI_Win window) {
    const std::int64_t id = Call::communicators().define_group(group);
    Job::current()->windows.with(window, [id](WindowInfo& info) { info.*Group = id; });
    record_sync(call, TheKind, window_of(window));
  }
};
using WinPost = OpenEpoch<SyncKind::Post, &WindowInfo::exposure_group>;
using WinStart = OpenEpoch<SyncKind::Start, &WindowInfo::access_group>;

struct WinTest : AfterSuccess<WinTest>, Frequent {
  static void describe(Call& call, MPI_Win window, const int* flag) {
    if (*flag != 0) return record_sync(call, SyncKind::Wait, window_of(window));
    if (call.polled_in_vain()) Call::list_polled(note::Awaited::of(note::Kind::Window, window_of(window).id));
  }
};

struct WinLock {
  static int run(Call& call, auto* real, int type, int rank, int hints, MPI_Win window) {
    const WindowInfo info = await_window(call, window, peer_of(rank));
    return call.on_success(call.forward(real, type, rank, hints, window), [&] {
      record_hints(call, hints);
      record_sync(call, type == MPI_LOCK_SHARED ? SyncKind::LockShared : SyncKind::LockExclusive, info,
                  peer_of(rank));
    });
  }
};

}  // namespace tracefold::mpi::meaning
