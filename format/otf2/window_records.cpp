#include "format/otf2/window_records.hpp"

#include <utility>

namespace tracefold::otf2 {
namespace {

using op::AccessKind;
using op::SyncKind;

constexpr OTF2_RmaSyncLevel kProcesses = OTF2_RMA_SYNC_LEVEL_PROCESS;
constexpr OTF2_RmaSyncLevel kProcessesAndMemory = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
constexpr std::uint64_t kOnlyLock = 0;

/// Odd ids are those of requests, and even ones are shared.
std::uint64_t id_of_request(std::int64_t request) { return 2 * u64(request) + 1; }

}  // namespace

void WindowRecords::write(const Event& event, Nanoseconds call_start) {
  time_ = event.time;
  if (event.kind == EventKind::RemoteAccess) {
    write_access(event.as<op::RemoteAccess>());
  } else if (event.kind == EventKind::WindowSync) {
    write_sync(event.as<op::WindowSync>(), call_start);
  } else if (event.kind == EventKind::RemoteDone) {
    const auto done = event.as<op::RemoteDone>();
    record(OTF2_EvtWriter_RmaOpCompleteNonBlocking, references_[done.window].own,
           id_of_request(done.request));
  } else if (event.kind == EventKind::WindowCreate) {
    const auto made = event.as<op::WindowCreate>();
    begin_collective(call_start);
    record(OTF2_EvtWriter_RmaWinCreate, references_[made.window].own);
    end_collective(made.allocated == 1 ? OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE
                                       : OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                   kProcesses, made.window);
  } else {
    const auto freed = event.as<op::WindowFree>();
    begin_collective(call_start);
    record(OTF2_EvtWriter_RmaWinDestroy, references_[freed.window].own);
    end_collective(freed.allocated == 1 ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE
                                        : OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
                   kProcesses, freed.window);
  }
}

void WindowRecords::begin_collective(Nanoseconds time) {
  check(OTF2_EvtWriter_RmaCollectiveBegin(writer_, nullptr, time), "writing an event");
}

void WindowRecords::end_collective(OTF2_CollectiveOp operation, OTF2_RmaSyncLevel level,
                                   std::int64_t window) {
  record(OTF2_EvtWriter_RmaCollectiveEnd, operation, level, references_[window].own, root_code(op::kAnyPeer),
         0, 0);
}

void WindowRecords::write_access(const op::RemoteAccess& access) {
  std::uint64_t id = id_of_request(access.request);
  if (access.request == op::kNoRequest) {
    Pending& pending = pending_[{access.window, access.peer, access.kind}];
    // After a local flush, the id is still owed its remote completion, so it stays.
    if (pending.id == 0) pending.id = shared_ids_ += 2;
    pending.is_done_locally = false;
    id = pending.id;
  }
  const OTF2_RmaWinRef window = references_[access.window].own;
  const std::uint32_t target = u32(access.peer);
  if (access.kind == AccessKind::Put)
    return record(OTF2_EvtWriter_RmaPut, window, target, u64(access.sent), id);
  if (access.kind == AccessKind::Get)
    return record(OTF2_EvtWriter_RmaGet, window, target, u64(access.received), id);
  OTF2_RmaAtomicType type = OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
  if (access.kind == AccessKind::GetAccumulate) type = OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
  if (access.kind == AccessKind::CompareAndSwap) type = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
  record(OTF2_EvtWriter_RmaAtomic, window, target, type, u64(access.sent), u64(access.received), id);
}

void WindowRecords::complete(const op::WindowSync& sync, bool at_targets) {
  const OTF2_RmaWinRef window = references_[sync.window].own;
  for (auto entry = pending_.lower_bound({sync.window, sync.peer, AccessKind::Put});
       entry != pending_.end();) {
    const auto [own_window, target, kind] = entry->first;
    if (own_window != sync.window || (sync.peer != op::kAnyPeer && target != sync.peer)) break;
    Pending& pending = entry->second;
    if (!std::exchange(pending.is_done_locally, true))
      record(OTF2_EvtWriter_RmaOpCompleteNonBlocking, window, pending.id);
    const bool is_over = at_targets || kind == AccessKind::Get;
    if (is_over) record(OTF2_EvtWriter_RmaOpCompleteRemote, window, pending.id);
    entry = is_over || sync.kind != SyncKind::FlushLocal ? pending_.erase(entry) : std::next(entry);
  }
}

void WindowRecords::write_sync(const op::WindowSync& sync, Nanoseconds call_start) {
  const OTF2_RmaWinRef window = references_[sync.window].own;
  const std::uint32_t target = sync.peer == op::kAnyPeer ? OTF2_UNDEFINED_UINT32 : u32(sync.peer);
  switch (sync.kind) {
    case SyncKind::Fence:
      begin_collective(call_start);
      complete(sync, false);
      return end_collective(OTF2_COLLECTIVE_OP_BARRIER, kProcessesAndMemory, sync.window);
    case SyncKind::Post:
    case SyncKind::Start:
      return record(OTF2_EvtWriter_RmaGroupSync, kProcesses, window, references_[sync.group].group);
    case SyncKind::Complete: complete(sync, false); [[fallthrough]];
    case SyncKind::Wait:
      return record(OTF2_EvtWriter_RmaGroupSync, kProcessesAndMemory, window, references_[sync.group].group);
    case SyncKind::LockShared:
      return record(OTF2_EvtWriter_RmaRequestLock, window, target, kOnlyLock, OTF2_LOCK_SHARED);
    case SyncKind::LockExclusive:
      return record(OTF2_EvtWriter_RmaRequestLock, window, target, kOnlyLock, OTF2_LOCK_EXCLUSIVE);
    case SyncKind::Unlock:
      complete(sync, true);
      return record(OTF2_EvtWriter_RmaReleaseLock, window, target, kOnlyLock);
    case SyncKind::Flush: return complete(sync, true);
    case SyncKind::FlushLocal: return complete(sync, false);
  }
}

}  // namespace tracefold::otf2
