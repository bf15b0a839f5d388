#include "runtime/session/clock_sync.hpp"

#include <unistd.h>

#include <map>
#include <numeric>

#include "runtime/clock.hpp"
#include "runtime/host.hpp"

namespace tracefold {
namespace {

constexpr int kPingPongs = 40;

/// Processes read the same monotonic clock if they share a host, a boot of its kernel and a time namespace.
std::string clock_identity() {
  const std::string boot = boot_id();
  if (boot.empty()) return std::to_string(getpid()) + ' ' + std::to_string(monotonic_now());
  return host_name() + boot + own_namespace("time");
}

Bytes pack(ClockOffset offset) {
  ByteWriter out;
  out.number(offset.time);
  out.signed_number(offset.offset);
  return out.take();
}

ClockOffset unpack(ByteSpan bytes) {
  ByteReader in{bytes};
  const Nanoseconds time = in.number();
  return {time, in.signed_number()};
}

/// The answer is given between the question and its return, which bounds the offset from both sides. The
/// quickest way there and the quickest way back need not be in the same round.
ClockOffset ask_time(Team& team, int rank) {
  Nanoseconds theirs = 0;
  std::int64_t at_least = INT64_MIN;
  std::int64_t at_most = INT64_MAX;
  for (int round = 0; round < kPingPongs; ++round) {
    const Nanoseconds asked = monotonic_now();
    team.send(rank, pack({}));
    const Bytes answer = team.receive(rank);
    const Nanoseconds answered = monotonic_now();
    theirs = unpack(answer).time;
    at_least = std::max(at_least, static_cast<std::int64_t>(asked - theirs));
    at_most = std::min(at_most, static_cast<std::int64_t>(answered - theirs));
  }
  return {theirs, std::midpoint(at_least, at_most)};
}

}  // namespace

ClockOffset measure_clock_offset(Team& team) {
  const std::vector<Bytes> identities = gather(team, as_bytes(clock_identity()));
  std::map<Bytes, int> spokesmen;
  std::vector<Bytes> is_asked;
  for (const Bytes& identity : identities) {
    const bool first = spokesmen.try_emplace(identity, static_cast<int>(is_asked.size())).second;
    is_asked.emplace_back(first && !is_asked.empty() ? 1 : 0);
  }
  const bool asked = !scatter(team, std::move(is_asked)).empty();
  for (int round = 0; asked && round < kPingPongs; ++round) {
    team.receive(0);
    team.send(0, pack({monotonic_now(), 0}));
  }

  std::map<Bytes, ClockOffset> measured;
  for (const auto& [identity, rank] : spokesmen)
    measured[identity] = rank == 0 ? ClockOffset{monotonic_now(), 0} : ask_time(team, rank);
  std::vector<Bytes> offsets;
  offsets.reserve(identities.size());
  for (const Bytes& identity : identities) offsets.push_back(pack(measured[identity]));
  return unpack(scatter(team, std::move(offsets)));
}

}  // namespace tracefold
