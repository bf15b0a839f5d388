#include "runtime/clock_sync.hpp"

#include <unistd.h>

#include <fstream>
#include <map>

#include "runtime/clock.hpp"

namespace tracefold {
namespace {

constexpr int kPingPongs = 10;

/// Processes read the same monotonic clock if they share a boot of a kernel and a time namespace.
std::string clock_identity() {
  std::string identity;
  for (const char* path : {"/proc/sys/kernel/random/boot_id", "/proc/self/timens_offsets"}) {
    std::ifstream file{path};
    for (std::string word; file >> word;) identity += word + ' ';
  }
  return identity.empty() ? std::to_string(getpid()) + ' ' + std::to_string(monotonic_now()) : identity;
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

/// The shortest round trip leaves the least room for error.
ClockOffset ask_time(Team& team, int rank) {
  ClockOffset best;
  Nanoseconds shortest = UINT64_MAX;
  for (int round = 0; round < kPingPongs; ++round) {
    const Nanoseconds asked = monotonic_now();
    team.send(rank, {});
    const Nanoseconds theirs = unpack(team.receive(rank)).time;
    const Nanoseconds trip = monotonic_now() - asked;
    if (trip < shortest) {
      shortest = trip;
      best = {theirs, static_cast<std::int64_t>(asked + trip / 2 - theirs)};
    }
  }
  return best;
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
