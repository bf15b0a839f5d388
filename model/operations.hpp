// The fields of each operation. All values are independent of the MPI library and of addresses.
// Peers and roots are ranks in the communicator; sizes are bytes.
#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace tracefold::op {

inline constexpr std::int64_t kAnyPeer = -1;   ///< MPI_ANY_SOURCE; as a root, "this call has none".
inline constexpr std::int64_t kNullPeer = -2;  ///< MPI_PROC_NULL
inline constexpr std::int64_t kRootPeer = -3;  ///< MPI_ROOT
inline constexpr std::int64_t kAnyTag = -1;
inline constexpr std::int64_t kNoComm = -1;
inline constexpr std::int64_t kNoRequest = 0;        ///< Requests count from 1; one to a null peer has none.
inline constexpr std::int64_t kUnknown = INT64_MIN;  ///< A field that the trace's format does not hold.

inline constexpr std::int64_t kWildcardPeer = 1;
inline constexpr std::int64_t kWildcardTag = 2;

/// The numbers are stored in files: append, never reorder.
enum class CollectiveKind : std::int64_t {
  Barrier,
  Bcast,
  Gather,
  Gatherv,
  Scatter,
  Scatterv,
  Allgather,
  Allgatherv,
  Alltoall,
  Alltoallv,
  Alltoallw,
  Allreduce,
  Reduce,
  ReduceScatter,
  Scan,
  Exscan,
  ReduceScatterBlock,
};
inline constexpr std::size_t kCollectiveKinds =
    static_cast<std::size_t>(CollectiveKind::ReduceScatterBlock) + 1;

struct Send {
  static constexpr EventKind kKind = EventKind::Send;
  std::int64_t comm, peer, tag, bytes;
};

/// Peer, tag and bytes are those of the message that matched.
struct Receive {
  static constexpr EventKind kKind = EventKind::Receive;
  std::int64_t comm, peer, tag, bytes, capacity, wildcards;
};

struct SendStart {
  static constexpr EventKind kKind = EventKind::SendStart;
  std::int64_t comm, peer, tag, bytes, request;
};

struct SendDone {
  static constexpr EventKind kKind = EventKind::SendDone;
  std::int64_t request;
};

/// Peer and tag are as posted, wildcards included.
struct ReceiveStart {
  static constexpr EventKind kKind = EventKind::ReceiveStart;
  std::int64_t comm, peer, tag, capacity, request;
};

struct ReceiveDone {
  static constexpr EventKind kKind = EventKind::ReceiveDone;
  std::int64_t comm, peer, tag, bytes, request;
};

/// The program asked to cancel; only Cancelled says that this took effect.
struct Cancel {
  static constexpr EventKind kKind = EventKind::Cancel;
  std::int64_t request;
};

struct Cancelled {
  static constexpr EventKind kKind = EventKind::Cancelled;
  std::int64_t request;
};

struct RequestFree {
  static constexpr EventKind kKind = EventKind::RequestFree;
  std::int64_t request;
};

/// A probe that found a message.
struct Probe {
  static constexpr EventKind kKind = EventKind::Probe;
  std::int64_t comm, peer, tag, bytes, wildcards;
};

/// `sent` and `received` count a naive exchange between all ranks, as other tools expect. The blocks
/// are the call's own count arguments; where those are arrays, Arguments before this hold them.
struct Collective {
  static constexpr EventKind kKind = EventKind::Collective;
  std::int64_t comm, root;
  CollectiveKind kind;
  std::int64_t sent, received, send_block, receive_block, element_size, in_place;
};

/// One element of an array argument of the operation that follows.
struct Argument {
  static constexpr EventKind kKind = EventKind::Argument;
  std::int64_t value;
};

/// `created` is kNoComm on a rank that took part but is not a member.
struct CommCreate {
  static constexpr EventKind kKind = EventKind::CommCreate;
  std::int64_t comm, created;
};

struct CommFree {
  static constexpr EventKind kKind = EventKind::CommFree;
  std::int64_t comm;
};

struct CollectiveStart {
  static constexpr EventKind kKind = EventKind::CollectiveStart;
  Collective call;
  std::int64_t request;
};

struct CollectiveDone {
  static constexpr EventKind kKind = EventKind::CollectiveDone;
  std::int64_t comm, root;
  CollectiveKind kind;
  std::int64_t sent, received, request;
};

/// A persistent request is made. `handle` is a small number that is reused after its Release.
struct Persist {
  static constexpr EventKind kKind = EventKind::Persist;
  std::int64_t comm, peer, tag, bytes, handle;
};

/// The SendStart or ReceiveStart that follows starts this persistent request.
struct Restart {
  static constexpr EventKind kKind = EventKind::Restart;
  std::int64_t handle;
};

struct Release {
  static constexpr EventKind kKind = EventKind::Release;
  std::int64_t handle;
};

/// Partitions of an active request were marked as ready, or found to have arrived.
struct Partitions {
  static constexpr EventKind kKind = EventKind::Partitions;
  std::int64_t first, count, request;
};

/// `bytes` is the memory that this rank exposes; `allocated` says whether MPI provides it.
struct WindowCreate {
  static constexpr EventKind kKind = EventKind::WindowCreate;
  std::int64_t comm, window, bytes, allocated;
};

struct WindowFree {
  static constexpr EventKind kKind = EventKind::WindowFree;
  std::int64_t window, allocated;
};

/// The numbers are stored in files: append, never reorder.
enum class SyncKind : std::int64_t {
  Fence,
  Post,
  Start,
  Complete,
  Wait,
  LockShared,
  LockExclusive,
  Unlock,
  Flush,
  FlushLocal,
};

/// The peer is kAnyPeer for all ranks. Post, Start, Complete and Wait have a group; the others kNoComm.
struct WindowSync {
  static constexpr EventKind kKind = EventKind::WindowSync;
  std::int64_t window, peer;
  SyncKind kind;
  std::int64_t group;
};

/// The numbers are stored in files: append, never reorder.
enum class AccessKind : std::int64_t { Put, Get, Accumulate, GetAccumulate, CompareAndSwap };

/// Without a request, it is completed by a WindowSync. An access to nobody is not recorded.
struct RemoteAccess {
  static constexpr EventKind kKind = EventKind::RemoteAccess;
  std::int64_t window, peer;
  AccessKind kind;
  std::int64_t sent, received, request;
};

struct RemoteDone {
  static constexpr EventKind kKind = EventKind::RemoteDone;
  std::int64_t window, request;
};

/// The bits of a FileOpen's mode.
enum FileMode : std::int64_t {
  kReads = 1,
  kWrites = 2,
  kCreates = 4,
  kExclusive = 8,
  kDeletesOnClose = 16,
  kUnique = 32,
  kSequential = 64,
  kAppends = 128,
  kTruncates = 256,
};

struct FileOpen {
  static constexpr EventKind kKind = EventKind::FileOpen;
  std::int64_t comm, file, mode;
};

struct FileClose {
  static constexpr EventKind kKind = EventKind::FileClose;
  std::int64_t file;
};

struct FileDelete {
  static constexpr EventKind kKind = EventKind::FileDelete;
  std::int64_t file;
};

enum class SeekOrigin : std::int64_t { Start, Current, End };

/// Offsets count the elements of the file's view, as the program gives them.
struct FileSeek {
  static constexpr EventKind kKind = EventKind::FileSeek;
  std::int64_t file, offset;
  SeekOrigin origin;
};

inline constexpr std::int64_t kAtFilePointer = -1;

/// Every read or write has a request, even a blocking one. `bytes` is what was asked for.
struct FileStart {
  static constexpr EventKind kKind = EventKind::FileStart;
  std::int64_t file, writes, collective, blocking, offset, bytes, request;
};

/// `bytes` is what was moved.
struct FileDone {
  static constexpr EventKind kKind = EventKind::FileDone;
  std::int64_t file, writes, bytes, request;
};

/// The call's buffer has gaps: it is pieces of `block` bytes, `stride` bytes apart, on average.
struct Layout {
  static constexpr EventKind kKind = EventKind::Layout;
  std::int64_t receives, block, stride;
};

/// This call takes over a sequence whose order matters from another thread of its process. `lane` is the
/// number of that thread, and `before` counts its operations since the latest turn that named it.
struct Turn {
  static constexpr EventKind kKind = EventKind::Turn;
  std::int64_t comm, lane, before;
};

/// The numbers are stored in files. A Real is a double's bits, and a Text the number of a label.
enum class ValueType : std::int64_t { Signed, Unsigned, Real, Text };
inline constexpr std::size_t kValueTypes = 4;

/// The program says that the open region has this value for the parameter with that label.
struct Parameter {
  static constexpr EventKind kKind = EventKind::Parameter;
  std::int64_t label;
  ValueType type;
  std::int64_t value;
};

/// One value of a counter of the program's own.
struct Reading {
  static constexpr EventKind kKind = EventKind::Reading;
  std::int64_t label;
  ValueType type;
  std::int64_t value;
};

/// The program turned recording off, or on again.
struct Switch {
  static constexpr EventKind kKind = EventKind::Switch;
  std::int64_t on;
};

// POSIX and stdio calls. `handle` is the label of an open file. All but IoStart come at the call's end.

struct IoOpen {
  static constexpr EventKind kKind = EventKind::IoOpen;
  std::int64_t handle, mode;
};

struct IoClose {
  static constexpr EventKind kKind = EventKind::IoClose;
  std::int64_t handle;
};

/// `handle` is the new one.
struct IoDuplicate {
  static constexpr EventKind kKind = EventKind::IoDuplicate;
  std::int64_t handle, original;
};

struct IoDelete {
  static constexpr EventKind kKind = EventKind::IoDelete;
  std::int64_t handle;
};

/// `result` is the new position, or kAtFilePointer if the call does not tell.
struct IoSeek {
  static constexpr EventKind kKind = EventKind::IoSeek;
  std::int64_t handle, offset;
  SeekOrigin origin;
  std::int64_t result;
};

/// The numbers are stored in files: append, never reorder.
enum class Transfer : std::int64_t { Read, Write, Flush };

/// `bytes` is what was asked for. Its IoDone follows in the same call.
struct IoStart {
  static constexpr EventKind kKind = EventKind::IoStart;
  std::int64_t handle;
  Transfer transfer;
  std::int64_t offset, bytes;
};

/// `bytes` is what was moved, by this call and by `calls` - 1 earlier ones that only touched a stream's
/// buffer. If it is `nested` in an MPI call, that call's FileDone counts them.
struct IoDone {
  static constexpr EventKind kKind = EventKind::IoDone;
  std::int64_t handle;
  Transfer transfer;
  std::int64_t bytes, calls, nested;
};

/// A call that changes a file's size or name.
struct IoOther {
  static constexpr EventKind kKind = EventKind::IoOther;
  std::int64_t handle;
};

}  // namespace tracefold::op
