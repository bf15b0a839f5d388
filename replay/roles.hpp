// What an operation does with requests and communicators, whatever its kind.
#pragma once

#include "model/operations.hpp"

namespace tracefold {

/// The others, such as those of threads, are part of the computing.
constexpr bool is_mpi_operation(EventKind kind) { return is_operation(kind) && kind <= EventKind::Turn; }

/// The value of its field with this role, or op::kNoRequest.
inline std::int64_t request_in(EventKind kind, const std::int64_t* fields, FieldRole role) {
  const std::span<const FieldSchema> schema = schema_of(kind).fields;
  return !schema.empty() && schema.back().role == role ? fields[schema.size() - 1] : op::kNoRequest;
}

inline std::int64_t request_ended_by(EventKind kind, const std::int64_t* fields) {
  return kind == EventKind::Cancel || kind == EventKind::Partitions
             ? op::kNoRequest
             : request_in(kind, fields, FieldRole::Request);
}

/// Each thread numbers its requests upwards in a range of its own.
constexpr std::int64_t range_of_request(std::int64_t request) { return request >> 42U; }

/// The communicator, window or file that it makes, or op::kNoComm.
inline std::int64_t object_made_by(EventKind kind, const std::int64_t* fields) {
  return kind == EventKind::CommCreate || kind == EventKind::WindowCreate || kind == EventKind::FileOpen
             ? fields[1]
             : op::kNoComm;
}

constexpr bool frees_object(EventKind kind) {
  return kind == EventKind::CommFree || kind == EventKind::WindowFree || kind == EventKind::FileClose;
}

/// The one that has to exist for it, or op::kNoComm. A request may outlive its communicator.
inline std::int64_t object_used_by(EventKind kind, const std::int64_t* fields) {
  const std::span<const FieldSchema> schema = schema_of(kind).fields;
  const bool needs_one = !schema.empty() && schema.front().role == FieldRole::Communicator &&
                         schema.back().role != FieldRole::Request && kind != EventKind::Turn &&
                         kind != EventKind::FileDelete;
  return needs_one ? fields[0] : op::kNoComm;
}

/// Whether turns count it.
constexpr bool counts_for_turns(EventKind kind) {
  return kind != EventKind::Argument && kind != EventKind::Layout && kind != EventKind::Turn;
}

}  // namespace tracefold
