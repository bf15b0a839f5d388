// Call stacks, taken by a timer and at each measured call.
#pragma once

#include "adapters/caller.hpp"
#include "adapters/linking/stand_ins.hpp"
#include "runtime/hooks/region_hooks.hpp"
#include "runtime/sampling/stack_source.hpp"

namespace tracefold::sampling {

/// Before start_redirecting(). Does nothing unless the settings ask for it.
void prepare() noexcept;
/// Once it is known what the process has loaded: starts on the threads that are there already.
void start() noexcept;

/// Grows whenever code may have gone.
inline constinit std::atomic<unsigned> closed_libraries = 0;

[[gnu::always_inline]] inline bool shows_waits() {
  const HookState& state = tracefold_hook_state;
  return stack_source != nullptr && state.recorder != nullptr && state.activity == Activity::Idle &&
         state.nesting == Nesting::Outside;
}

/// A thread that sleeps gets no sample, so such a call is measured. For when shows_waits().
template <Symbol kName, class Real>
auto waiting(Caller caller, Real real) {
  static constinit DescribedRegion region{
      {.name = kName.view(), .paradigm = Paradigm::Sampling, .role = RegionRole::Wrapper}};
  enter_region(region, caller.frame, caller.site);
  const auto result = real();
  leave_region(region);
  return result;
}

void offer_waiting_calls();

}  // namespace tracefold::sampling
