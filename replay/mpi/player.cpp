#include "replay/mpi/player.hpp"

#include <chrono>
#include <cmath>

namespace tracefold::replay {
namespace {

std::int64_t now() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// Spins, as the program's computing did: a sleep would be late, and would let the core cool down.
std::int64_t wait_until(std::int64_t deadline) {
  std::int64_t time = now();
  while (time < deadline) time = now();
  return time;
}

}  // namespace

Player::Player(const tfold::Reader& file, const Plan& plan, int rank)
    : compute_factor_{plan.compute_factor}, calls_{file, plan.location}, stage_{file, plan, rank} {
  Handlers handlers;
  for (const auto add :
       {add_point_to_point, add_completion, add_collectives, add_communicators, add_local_calls})
    add(handlers);
  for (const Region& region : file.definitions().regions) {
    std::string_view name = region.name;
    if (name.ends_with("_c")) name.remove_suffix(2);  // The large-count form of a call.
    const auto handler = handlers.find(name);
    by_region_.push_back(handler == handlers.end() ? Handler{} : handler->second);
  }
}

/// The program wrote its message while it computed. If there is time, so does the replay.
void Player::refresh_outgoing(const RecordedCall& call, double spare_time) {
  constexpr double kBytesPerNanosecond = 4;
  if (call.operations.empty()) return;
  const RecordedCall::Operation& first = call.operations.front();
  if (first.kind != EventKind::Send && first.kind != EventKind::SendStart) return;
  const std::int64_t bytes = first.as<op::Send>().peer == op::kNullPeer ? 0 : first.as<op::Send>().bytes;
  if (static_cast<double>(bytes) < spare_time * kBytesPerNanosecond) stage_.buffers.refresh(bytes);
}

void Player::make(const RecordedCall& call, std::int64_t entered) {
  stage_.waits_call_out = !makes(call.region);
  if (makes(call.region)) by_region_[call.region](stage_, call);
  if (stage_.waits_call_out) wait_until(entered + static_cast<std::int64_t>(call.duration));
}

RankTimes Player::play() {
  PMPI_Barrier(stage_.private_world);
  const std::int64_t start = now();
  std::int64_t in_mpi = 0;
  // Each wait ends when the compute time so far is what was recorded so far. So the time that reading the
  // file takes, and any overshoot, comes out of the waits and does not add up.
  double computed = 0;
  const auto compute = [&](const RecordedCall& call) {
    computed += static_cast<double>(call.compute_before) * compute_factor_;
    return wait_until(start + in_mpi + std::llround(computed));
  };
  RecordedCall call;
  bool has_more = false;
  while ((has_more = calls_.next(call)) && !call.is_in_finalize) {
    refresh_outgoing(call, static_cast<double>(call.compute_before));
    const std::int64_t entered = compute(call);
    make(call, entered);
    in_mpi += now() - entered;
  }
  const std::int64_t end = compute(call);
  for (; has_more; has_more = calls_.next(call)) make(call, now());
  stage_.close();
  return {static_cast<Nanoseconds>(end - start), static_cast<Nanoseconds>(in_mpi)};
}

}  // namespace tracefold::replay
