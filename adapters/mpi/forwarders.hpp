// Times calls whose signatures are not known: Fortran's, and C functions that the adapter was built without.
#pragma once

#include <string_view>

#include "runtime/record.hpp"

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

/// Records the region while it lives.
class ForwardedCall {
 public:
  ForwardedCall(std::size_t stub, const void* frame, const void* site) noexcept;
  ForwardedCall(const ForwardedCall&) = delete;
  ForwardedCall& operator=(const ForwardedCall&) = delete;
  ~ForwardedCall();

  long (*real)(TRACEFOLD_ALL_PARAMETERS);

 private:
  Nesting before_;
  bool is_recorded_;
};

}  // namespace tracefold::mpi
