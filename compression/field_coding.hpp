// Reversible rewrites that make fields equal from pass to pass and from rank to rank.
#pragma once

#include <cstdint>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"
#include "model/operations.hpp"

namespace tracefold {

/// Special peers, and ranks beyond the communicator that `self` describes, stay as they are.
inline std::int64_t encode_peer(std::int64_t peer, PeerForm form, Membership self) {
  if (peer < 0 || form == PeerForm::Absolute) return peer;
  if (form == PeerForm::Xor) return peer ^ self.rank;
  return peer >= self.peers ? peer : (peer + self.peers - self.rank % self.peers) % self.peers;
}

inline std::int64_t decode_peer(std::int64_t code, PeerForm form, Membership self) {
  if (code < 0 || form == PeerForm::Absolute) return code;
  if (form == PeerForm::Xor) return code ^ self.rank;
  return code >= self.peers ? code : (code + self.rank) % self.peers;
}

/// The place of a process in one of the communicators that it numbered.
inline Membership membership_of(const Definitions& definitions, std::uint32_t rank, std::int64_t local_comm) {
  const std::vector<CommId>& ids = definitions.processes[rank].communicators;
  if (local_comm < 0 || static_cast<std::size_t>(local_comm) >= ids.size()) return {};
  return membership_in(definitions.communicators[ids[static_cast<std::size_t>(local_comm)]], rank);
}

/// Request ids rise for ever, but the step from one start to the next, and from one completion to the next,
/// repeats. "No request" and "unknown" stay as they are.
class RequestSteps {
 public:
  std::int64_t encode(std::int64_t request, FieldRole role) {
    if (request == op::kNoRequest || request == op::kUnknown) return request;
    const std::int64_t step = wrapping_sub(request, std::exchange(latest(role), request));
    if (step <= op::kUnknown + 1) throw Error{"two request ids are too far apart"};
    return step > 0 ? step : step - 1;
  }

  /// The last of `times` requests that all have this code.
  std::int64_t decode(std::int64_t code, FieldRole role, std::uint64_t times = 1) {
    if (code == op::kNoRequest || code == op::kUnknown) return code;
    const std::int64_t step = code > 0 ? code : code + 1;
    return latest(role) = wrapping_add(latest(role), wrapping_mul(step, static_cast<std::int64_t>(times)));
  }

 private:
  std::int64_t& latest(FieldRole role) { return role == FieldRole::NewRequest ? started_ : completed_; }

  std::int64_t started_ = 0;
  std::int64_t completed_ = 0;
};

}  // namespace tracefold
