// The MPI functions that a program finds before the library's own.
//
// Which MPI it uses is known only at its first call, so these have no real signatures. Every MPI argument
// is an integer or a pointer, and there are at most 13.
#include "adapters/mpi/entry_points.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "adapters/mpi/binding.hpp"
#include "mpi_calls/count.hpp"

namespace {

#if defined(__x86_64__)
// A tail call passes on those in registers, and leaves the stack as it is: the other arguments, and the
// return address that tells the wrapper the call site.
#define TRACEFOLD_PARAMETERS long a, long b, long c, long d, long e, long f
#define TRACEFOLD_ARGUMENTS a, b, c, d, e, f
#else
// An ordinary call copies them all. A tail call would write to slots of the caller's that are not arguments.
#define TRACEFOLD_PARAMETERS \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m
#define TRACEFOLD_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m
#endif

using Function = long(TRACEFOLD_PARAMETERS);

constinit std::array<std::atomic<Function*>, tracefold::mpi::kCallCount> targets{};

#define TRACEFOLD_MPI_CALL(index, name, meaning, role) "MPI_" #name,
constexpr std::array<const char*, tracefold::mpi::kCallCount> kNames{
#include "mpi_calls/all.inc"
};
#undef TRACEFOLD_MPI_CALL

/// Passed beside the arguments, so that the entry points need not touch those.
[[gnu::tls_model("initial-exec")]] constinit thread_local int unbound_index = 0;

[[gnu::noinline]] long bind_and_call(TRACEFOLD_PARAMETERS) {
  const auto index = static_cast<std::size_t>(unbound_index);
  auto* target = reinterpret_cast<Function*>(tracefold::mpi::bind_call(unbound_index, kNames[index]));
  targets[index].store(target, std::memory_order_release);
  return target(TRACEFOLD_ARGUMENTS);
}

[[gnu::always_inline]] inline Function* target_of(int index) {
  Function* target = targets[static_cast<std::size_t>(index)].load(std::memory_order_acquire);
  if (target != nullptr) [[likely]] {
    return target;
  }
  unbound_index = index;
  return bind_and_call;
}

}  // namespace

#define TRACEFOLD_MPI_CALL(index, name, meaning, role)                              \
  extern "C" [[gnu::visibility("default")]] long MPI_##name(TRACEFOLD_PARAMETERS) { \
    return target_of(index)(TRACEFOLD_ARGUMENTS);                                   \
  }
#include "mpi_calls/all.inc"
#undef TRACEFOLD_MPI_CALL

void* tracefold::mpi::entry_point_for(std::string_view name) {
#define TRACEFOLD_MPI_CALL(index, name, meaning, role) MPI_##name,
  static constexpr std::array<Function*, kCallCount> kFunctions{
#include "mpi_calls/all.inc"
  };
#undef TRACEFOLD_MPI_CALL
  const auto* found = std::ranges::lower_bound(kNames, name, {}, [](std::string_view each) { return each; });
  return found == kNames.end() || *found != name
             ? nullptr
             : reinterpret_cast<void*>(kFunctions[static_cast<std::size_t>(found - kNames.begin())]);
}
