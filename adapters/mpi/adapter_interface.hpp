// Between the MPI entry points, which know no MPI library, and the adapter that was built for one.
#pragma once

#include <string>

#include "runtime/hooks/mpi_host.hpp"

namespace tracefold::mpi {

/// A communicator, for code that does not know its type.
struct ForeignComm {
  Word handle;
  bool is_fortran;
};

class Adapter {
 public:
  virtual ~Adapter() = default;
  /// Why the library that is loaded cannot be recorded with this adapter; empty if it can.
  virtual std::string objection() = 0;
  /// The wrapper that records row `index` of the table around `real`, or null if the adapter has none.
  virtual void* wrap(std::size_t index, const LibraryCall& call, void* real) = 0;
  /// Gives every rank each one's number. It is recorded as a call of `allgather` from `site`, so that
  /// analysis and replay know that the ranks met.
  virtual int share(double own, ForeignComm comm, double* all, const LibraryCall& allgather,
                    const void* frame, const void* site) = 0;
};

/// `adapter` is any address in it.
using IsMadeByTool = bool(const void* site, const void* adapter);
using AdapterEntry = Adapter*(MpiHost& host, IsMadeByTool* is_made_by_tool);

inline constexpr const char* kAdapterEntry = "tracefold_mpi_adapter";

}  // namespace tracefold::mpi
