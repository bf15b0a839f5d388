// The MPI functions that a program finds before the library's own.
//
// Which MPI it uses is known only at its first call, so these have no real signatures.
#include "adapters/mpi/entry_points.hpp"

#include <array>
#include <atomic>
#include <utility>

#include "adapters/mpi/binding.hpp"
#include "adapters/mpi/forwarders.hpp"
#include "mpi_calls/count.hpp"

namespace tracefold::mpi {
namespace {

#if defined(__x86_64__)
// A tail call passes on those in registers, and leaves the stack as it is: the other arguments, and the
// return address that tells the wrapper the call site.
#define TRACEFOLD_PARAMETERS long a, long b, long c, long d, long e, long f
#define TRACEFOLD_ARGUMENTS a, b, c, d, e, f
#elif defined(__aarch64__)
#define TRACEFOLD_PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h
#define TRACEFOLD_ARGUMENTS a, b, c, d, e, f, g, h
#else
// An ordinary call copies them all. A tail call would write to slots of the caller's that are not arguments.
#define TRACEFOLD_PARAMETERS TRACEFOLD_ALL_PARAMETERS
#define TRACEFOLD_ARGUMENTS TRACEFOLD_ALL_ARGUMENTS
#endif

using Function = long(TRACEFOLD_PARAMETERS);

constinit std::array<std::atomic<Function*>, kCallCount> targets{};

/// Which entry point or stub was called. It is passed beside the arguments, so that they need not be touched.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t called = 0;

[[gnu::noinline]] long bind_and_call(TRACEFOLD_PARAMETERS) {
  const std::size_t index = called;
  const Binding binding = bind_call(index, __builtin_return_address(0));
  auto* target = reinterpret_cast<Function*>(binding.target);
  if (binding.is_final) targets[index].store(target, std::memory_order_release);
  return target(TRACEFOLD_ARGUMENTS);
}

[[gnu::always_inline]] inline Function* target_of(std::size_t index) {
  Function* target = targets[index].load(std::memory_order_acquire);
  if (target != nullptr) [[likely]] {
    return target;
  }
  called = index;
  return bind_and_call;
}

long forward_all(TRACEFOLD_ALL_PARAMETERS) {
  const ForwardedCall call{called, __builtin_dwarf_cfa(), __builtin_return_address(0)};
  return call.real(TRACEFOLD_ALL_ARGUMENTS);
}

/// Volatile, so that the compiler does not see that a stub passes on fewer arguments than this takes.
void* const volatile forwarder = reinterpret_cast<void*>(&forward_all);

template <std::size_t Number>
long numbered_stub(TRACEFOLD_PARAMETERS) {
  called = Number;
  return reinterpret_cast<Function*>(forwarder)(TRACEFOLD_ARGUMENTS);
}

template <std::size_t... Numbers>
constexpr std::array<Function*, kStubCount> stubs(std::index_sequence<Numbers...> /*numbers*/) {
  return {numbered_stub<Numbers>...};
}

}  // namespace

#define TRACEFOLD_MPI_CALL(index, name, meaning, role, level)                 \
  extern "C" [[gnu::visibility("default")]] long name(TRACEFOLD_PARAMETERS) { \
    return target_of(index)(TRACEFOLD_ARGUMENTS);                             \
  }
#include "mpi_calls/all.inc"
#undef TRACEFOLD_MPI_CALL

void* entry_point(std::size_t index) {
#define TRACEFOLD_MPI_CALL(index, name, meaning, role, level) name,
  static constexpr std::array<Function*, kCallCount> kFunctions{
#include "mpi_calls/all.inc"
  };
#undef TRACEFOLD_MPI_CALL
  return reinterpret_cast<void*>(kFunctions[index]);
}

void* stub(std::size_t number) {
  static constexpr std::array<Function*, kStubCount> kStubs = stubs(std::make_index_sequence<kStubCount>{});
  return reinterpret_cast<void*>(kStubs[number]);
}

}  // namespace tracefold::mpi
