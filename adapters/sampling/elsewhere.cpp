// For the processors whose stacks Tracefold cannot unwind.
#include "adapters/sampling/sampler.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::sampling {

void prepare() noexcept {
  Session& session = *Session::instance();
  if (session.is_recording() && session.samples_per_second() != 0)
    session.warn("TRACEFOLD_SAMPLING works only on x86-64, and has no effect here");
}

void start() noexcept {}

}  // namespace tracefold::sampling
