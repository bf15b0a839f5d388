#include "adapters/mpi/forwarders.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <string>

#include "adapters/mpi/entry_points.hpp"
#include "runtime/hooks.hpp"
#include "runtime/mpi_host.hpp"

namespace tracefold::mpi {
namespace {

struct Target {
  std::atomic<void*> real;  ///< Set last.
  LibraryCall call;
  Forwarding how;
  std::atomic<bool> has_warned;
};

constinit std::array<Target, kStubCount> targets{};

void warn_of(Target& target) noexcept {
  if (target.has_warned.exchange(true)) return;
  FirstFailure{}.attempt([&] {
    mpi_host().note_gap(
        std::string{target.call.name} +
        " is only timed, because Tracefold was built for a version of this MPI library without it");
  });
}

}  // namespace

void* forwarder_for(const LibraryCall& call, void* real, Forwarding how) {
  static constinit std::mutex mutex;
  const std::scoped_lock lock{mutex};
  for (std::size_t number = 0; number < kStubCount; ++number) {
    Target& target = targets[number];
    if (target.real == nullptr) {
      // The name may lie in a library that is unloaded before the end.
      target.call = {(new std::string{call.name})->c_str(), call.role, call.milestone};
      target.how = how;
      target.real = real;
    }
    if (target.real == real && std::string_view{target.call.name} == call.name) return stub(number);
  }
  return real;
}

ForwardedCall::ForwardedCall(std::size_t stub, const void* frame, const void* site) noexcept
    : real{reinterpret_cast<decltype(real)>(targets[stub].real.load())},
      before_{tracefold_hook_state.nesting} {
  Target& target = targets[stub];
  // A binding is called only by the program, even from within another binding.
  if (target.how == Forwarding::Binding) tracefold_hook_state.nesting = Nesting::Outside;
  if (target.how == Forwarding::Opaque) warn_of(target);
  is_recorded_ = mpi_host().enter(target.call, address_of(frame), address_of(site)) != Nesting::InBinding;
  if (target.how == Forwarding::Binding) tracefold_hook_state.nesting = Nesting::InBinding;
}

ForwardedCall::~ForwardedCall() {
  if (is_recorded_) mpi_host().leave(kNow, Nesting::Outside);
  tracefold_hook_state.nesting = before_;
}

}  // namespace tracefold::mpi
