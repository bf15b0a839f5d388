#include "adapters/threads/lock_throttle.hpp"

#include <algorithm>

#include "model/team.hpp"
#include "runtime/muting/partial_mute.hpp"
#include "runtime/muting/throttle.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::threads {
namespace {

/// A shorter call has at most missed the cache.
constexpr Nanoseconds kShortestWait = 250;
constexpr Nanoseconds kWaitWorthARecord = 100'000;
// The mean waiting of a call. The first is less than its records cost.
constexpr Nanoseconds kMostWaitingToMute = 50;
constexpr Nanoseconds kMostWaitingWhileMuted = 200;

}  // namespace

LockThrottle::LockThrottle()
    : scale_{Session::instance()->clock().scale()}, gathering_since_{monotonic_now()} {}

void LockThrottle::count_call(const LockSite& site, Ticks length) noexcept {
  Usage* usage = own_ == nullptr ? nullptr : own_->usages_.find(site.address);
  if (usage == nullptr) [[unlikely]] {
    if (!is_listening() || tracefold_hook_state.recorder == nullptr || !Session::instance()->throttles())
      return;
    const SignalHold signals;
    const OwnWork own_work;
    FirstFailure{}.attempt([&] {
      // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): attempt() has the handler.
      if (own_ == nullptr) own_ = new LockThrottle;  // It lasts to the end, like the thread's recorder.
      own_->sites_.reserve(std::bit_ceil(own_->sites_.size() + 1));
      usage = &own_->usages_.find_or_add(site.address, [] { return Usage{}; });
      own_->sites_.push_back(site);
    });
    if (usage == nullptr) return;
  }
  ++usage->calls;
  if (own_->scale_.length_of(length) >= kShortestWait) usage->waited += length;
  if (++own_->calls_ == Throttle::kVisitsToJudge) own_->judge();
}

/// A place that has far fewer calls than the others may hold its lock for long, and is left to a later
/// verdict.
void LockThrottle::judge() noexcept {
  const Nanoseconds now = monotonic_now();
  const bool is_hot = now - std::exchange(gathering_since_, now) < calls_ * Throttle::kTinyVisit;
  const auto used = static_cast<std::uint64_t>(std::ranges::count_if(sites_, [this](const LockSite& site) {
    const Usage& usage = *usages_.find(site.address);
    return !usage.is_muted && usage.calls > 0;
  }));
  for (const LockSite& site : sites_) {
    Usage& usage = *usages_.find(site.address);
    if (usage.is_muted) continue;
    usage = {.is_muted = is_hot && 2 * usage.calls * used >= calls_ &&
                         scale_.length_of(usage.waited) < usage.calls * kMostWaitingToMute};
    if (!usage.is_muted) continue;
    has_muted_ = true;
    for (const DescribedRegion* region : {site.region, site.companion}) {
      if (region != nullptr) enter_region(*region, 0, kMutedFromHere);
    }
  }
  calls_ = 0;
}

/// Many short waits end the muting, since they would pass for the work of the caller.
bool LockThrottle::count_wait(Usage& usage, Ticks length) noexcept {
  constexpr Nanoseconds kWaitingToJudge = 1'000'000;
  const Nanoseconds wait = own_->scale_.length_of(length);
  if (wait >= kWaitWorthARecord) return true;
  if (wait < kShortestWait) return false;
  if (const Nanoseconds waited = own_->scale_.length_of(usage.waited += length); waited >= kWaitingToJudge)
    usage = {.is_muted = waited < usage.calls * kMostWaitingWhileMuted};
  return false;
}

}  // namespace tracefold::threads
