// Times calls whose signatures are not known: Fortran's, and C functions that the adapter was built without.
#pragma once

#include <array>
#include <atomic>

#include "adapters/mpi/entry_points.hpp"
#include "runtime/hooks/mpi_host.hpp"

// Every MPI argument is an integer or a pointer. With Fortran's hidden lengths, there are at most 16.
#define TRACEFOLD_ALL_PARAMETERS                                                                          \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, \
      long n, long o, long p
#define TRACEFOLD_ALL_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p

namespace tracefold::mpi {

enum class Forwarding : std::uint8_t {
  Binding,  ///< The C call that it makes supplies the meaning.
  Timed,
  Opaque,  ///< It may move data, so a call gets a warning.
};

/// A function that records `call` around `real`; or `real`, if there are too many.
void* forwarder_for(const LibraryCall& call, void* real, Forwarding how);

struct ForwardingTarget {
  std::atomic<void*> real;  ///< Set last.
  const LibraryCall* call;
  Forwarding how;
  std::atomic<bool> has_warned;

  void warn() noexcept;
};

/// By the number of the stub.
inline constinit std::array<ForwardingTarget, kStubCount> forwarding_targets{};

/// Records the region while it lives.
class ForwardedCall {
 public:
  [[gnu::always_inline]] ForwardedCall(std::size_t stub, const void* frame, const void* site) noexcept {
    ForwardingTarget& target = forwarding_targets[stub];
    real = reinterpret_cast<decltype(real)>(target.real.load());
    if (target.how == Forwarding::Opaque) [[unlikely]] {
      target.warn();
    }
    // A binding is called only by the program, even from within another binding.
    is_recorded_ = target.how == Forwarding::Binding || before_ != Nesting::InBinding;
    hooks_.set_nesting(target.how == Forwarding::Binding ? Nesting::InBinding : Nesting::InCall);
    if (is_recorded_) hooks_.enter(*target.call, address_of(frame), address_of(site));
    wrapper_state.returned_in_binding = kNow;
  }
  ForwardedCall(const ForwardedCall&) = delete;
  ForwardedCall& operator=(const ForwardedCall&) = delete;
  [[gnu::always_inline]] ~ForwardedCall() {
    const Ticks returned = std::exchange(wrapper_state.returned_in_binding, kNow);
    if (is_recorded_) hooks_.leave(hooks_.or_now(returned), before_);
    hooks_.set_nesting(before_);
  }

  long (*real)(TRACEFOLD_ALL_PARAMETERS);

 private:
  struct Core {
    static HookState& hook_state() { return tracefold_hook_state; }
    static WrapperState& wrapper_state() { return tracefold::wrapper_state; }
    static MpiHost& host() { return mpi_host(); }
  };

  LibraryHooks<Core> hooks_;
  Nesting before_ = hooks_.nesting();
  bool is_recorded_;
};

}  // namespace tracefold::mpi
