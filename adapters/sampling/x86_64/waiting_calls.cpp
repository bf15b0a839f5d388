#include "adapters/sampling/sampler.hpp"

namespace tracefold::sampling {
namespace {

/// All of them take at most six integers or pointers, and return one.
template <Symbol kName, Symbol kShown>
long wait_in(long a, long b, long c, long d, long e, long f) {
  const auto real = [&] {
    return real_function<kName, decltype(wait_in<kName, kShown>)>()(a, b, c, d, e, f);
  };
  if (!shows_waits()) return real();
  return waiting<kShown>(TRACEFOLD_CALLER, real);
}

template <Symbol kName, Symbol kShown = kName>
StandIn waiter() {
  return for_program<kName>(wait_in<kName, kShown>);
}

}  // namespace

void offer_waiting_calls() {
  offer_stand_ins(std::array{waiter<"sleep">(),
                             waiter<"usleep">(),
                             waiter<"nanosleep">(),
                             waiter<"clock_nanosleep">(),
                             waiter<"thrd_sleep">(),
                             waiter<"pause">(),
                             waiter<"sigsuspend">(),
                             waiter<"sigwait">(),
                             waiter<"sigwaitinfo">(),
                             waiter<"sigtimedwait">(),
                             waiter<"poll">(),
                             waiter<"__poll_chk", "poll">(),
                             waiter<"ppoll">(),
                             waiter<"__ppoll_chk", "ppoll">(),
                             waiter<"select">(),
                             waiter<"pselect">(),
                             waiter<"epoll_wait">(),
                             waiter<"epoll_pwait">(),
                             waiter<"accept">(),
                             waiter<"recv">(),
                             waiter<"__recv_chk", "recv">(),
                             waiter<"recvfrom">(),
                             waiter<"recvmsg">(),
                             waiter<"wait">(),
                             waiter<"waitpid">(),
                             waiter<"wait4">(),
                             waiter<"system">(),
                             waiter<"pclose">(),
                             waiter<"pthread_barrier_wait">()});
}

}  // namespace tracefold::sampling
