// tracefold_view(). The communicator's type is the library's own, so only the adapter looks at it.
#include "adapters/mpi/adapter_interface.hpp"
#include "adapters/mpi/binding.hpp"
#include "adapters/mpi/call_table.hpp"
#include "adapters/user/annotating.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::mpi {
namespace {

/// Any but 0 means failure, in every library.
constexpr int kNoAdapter = 1;

int view(std::string_view region, ForeignComm comm, double* seconds, const void* frame, const void* site) {
  Adapter* const adapter = adapter_used_by(site);
  if (adapter == nullptr) return kNoAdapter;
  static const LibraryCall& allgather = row_at(*index_of_call("MPI_Allgather")).call;
  return adapter->share(Session::instance()->seconds_in(region), comm, seconds, allgather, frame, site);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int tracefold_view(const char* region, Word comm, double* seconds) {
  return view(user::c_text(region), {comm, false}, seconds, __builtin_dwarf_cfa(),
              __builtin_return_address(0));
}

extern "C" [[gnu::visibility("default")]] void tracefold_view_(const char* region, const int* comm,
                                                               double* seconds, int* error,
                                                               std::size_t length) {
  *error = view(user::fortran_text(region, length), {static_cast<Word>(*comm), true}, seconds,
                __builtin_dwarf_cfa(), __builtin_return_address(0));
}

}  // namespace tracefold::mpi
