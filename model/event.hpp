// The event stream of one thread: regions entered and left, and the operations done inside them.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tracefold {

using Nanoseconds = std::uint64_t;
using RegionId = std::uint32_t;
using SiteId = std::uint32_t;
using CommId = std::uint32_t;

inline constexpr SiteId kUnknownSite = 0;
inline constexpr std::uint32_t kNone = UINT32_MAX;

/// The numbers are stored in files: append, never reorder.
enum class EventKind : std::uint8_t {
  Enter,
  Leave,
  Send,
  Receive,
  SendStart,
  SendDone,
  ReceiveStart,
  ReceiveDone,
  Cancel,
  Cancelled,
  RequestFree,
  Probe,
  Collective,
  Argument,
  CommCreate,
  CommFree,
  CollectiveStart,
  CollectiveDone,
  Persist,
  Restart,
  Release,
  Partitions,
  WindowCreate,
  WindowFree,
  WindowSync,
  RemoteAccess,
  RemoteDone,
  FileOpen,
  FileClose,
  FileDelete,
  FileSeek,
  FileStart,
  FileDone,
  Foreign,
  Layout,
  Turn,
  Parameter,
  Reading,
  Switch,
  TeamFork,
  TeamJoin,
  TeamBegin,
  TeamEnd,
  TaskCreate,
  TaskBegin,
  TaskEnd,
  LockAcquire,
  LockRelease,
  ThreadCreate,
  ThreadBegin,
  ThreadWait,
  ThreadEnd,
  IoOpen,
  IoClose,
  IoDuplicate,
  IoDelete,
  IoSeek,
  IoStart,
  IoDone,
  IoOther,
};
inline constexpr std::size_t kEventKinds = static_cast<std::size_t>(EventKind::IoOther) + 1;

/// The most fields that an operation has, and the most counters on an Enter or Leave.
inline constexpr std::size_t kMaxValues = 16;

constexpr bool is_operation(EventKind kind) { return kind > EventKind::Leave; }
/// Through the C library rather than MPI.
constexpr bool is_plain_io(EventKind kind) { return kind >= EventKind::IoOpen && kind <= EventKind::IoOther; }
constexpr bool is_about_file(EventKind kind) {
  return (kind >= EventKind::FileOpen && kind <= EventKind::FileDone) || is_plain_io(kind);
}

struct Event {
  Nanoseconds time = 0;
  const std::int64_t* data = nullptr;  ///< Borrowed from the producer until its next batch.
  RegionId region = 0;                 ///< Enter and Leave only.
  SiteId site = kUnknownSite;          ///< Enter only: where the call came from.
  EventKind kind = EventKind::Enter;
  std::uint8_t size = 0;
  bool pause_is_last = false;  ///< Whether the pause ends at this event, or starts at the one before.
  std::uint32_t pause = 0;     ///< Nanoseconds since the event before that went to Tracefold's own work.

  /// An operation's fields, or the running totals of the counters on an Enter or Leave.
  [[nodiscard]] std::span<const std::int64_t> values() const { return {data, size}; }

  /// The fields as one of the structs of operations.hpp.
  template <class Operation>
  [[nodiscard]] Operation as() const {
    Operation operation{};
    std::memcpy(static_cast<void*>(&operation), data, sizeof operation);
    return operation;
  }
};

/// The reverse of Event::as().
template <class Operation>
constexpr auto fields_of(const Operation& operation) {
  return std::bit_cast<std::array<std::int64_t, sizeof(Operation) / sizeof(std::int64_t)>>(operation);
}

/// What a field means, as far as code that handles all operations alike has to know.
/// A Label is the process's own number for one, everywhere: see Definitions::label().
enum class FieldRole : std::uint8_t { Plain, Communicator, Peer, NewRequest, Request, Label };

constexpr bool is_request(FieldRole role) {
  return role == FieldRole::NewRequest || role == FieldRole::Request;
}

struct FieldSchema {
  std::string_view name;
  FieldRole role = FieldRole::Plain;
  std::span<const std::string_view> words{};  ///< For an enumeration, the name of each value.
};

struct EventSchema {
  std::string_view name;
  std::span<const FieldSchema> fields;
};

const EventSchema& schema_of(EventKind kind);

}  // namespace tracefold
