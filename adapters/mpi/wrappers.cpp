// One wrapper for each row that the build made from calls.tbl and this library's mpi.h.
#include <type_traits>

#include "adapters/mpi/adapter_interface.hpp"
#include "adapters/mpi/semantics/collectives.hpp"
#include "adapters/mpi/semantics/communicators.hpp"
#include "adapters/mpi/semantics/completion.hpp"
#include "adapters/mpi/semantics/environment.hpp"
#include "adapters/mpi/semantics/point_to_point.hpp"

namespace tracefold::mpi {
namespace {

MpiHost* the_host = nullptr;

template <class Meaning>
constexpr LibraryCall::Milestone milestone_of() {
  if (std::is_same_v<Meaning, meaning::Init>) return LibraryCall::Milestone::StartsMpi;
  return std::is_same_v<Meaning, meaning::Finalize> ? LibraryCall::Milestone::EndsMpi
                                                    : LibraryCall::Milestone::None;
}

/// Shared by all calls with one meaning and signature.
template <class Meaning, class Result, class... Arguments>
[[gnu::noinline]] Result intercept(const LibraryCall& function, const void* frame, const void* site,
                                   Result (*real)(Arguments...), Arguments... arguments) {
  if (!the_host->enter(function, address_of(frame), address_of(site))) {
    if constexpr (std::is_same_v<Meaning, meaning::CommFree>) Meaning::note_nested(*the_host, arguments...);
    return real(arguments...);
  }
  Call call{*the_host, function};
  constexpr bool kStartsMpi =
      std::is_same_v<Meaning, meaning::Init> || std::is_same_v<Meaning, meaning::SessionInit>;
  if (Job::current() == nullptr && !kStartsMpi) return call.forward(real, arguments...);
  return Meaning::run(call, real, arguments...);
}

template <int Index, class Meaning, class Signature>
struct Wrapper;

template <int Index, class Meaning, class Result, class... Arguments>
struct Wrapper<Index, Meaning, Result(Arguments...)> {
  static inline LibraryCall function{};
  static inline Result (*real)(Arguments...) = nullptr;

  static Result call(Arguments... arguments) {
    return intercept<Meaning>(function, __builtin_dwarf_cfa(), __builtin_return_address(0), real,
                              arguments...);
  }

  static void* bind(const char* name, RegionRole role, void* target) {
    if (real == nullptr) {
      function = {name, role, milestone_of<Meaning>()};
      real = reinterpret_cast<Result (*)(Arguments...)>(target);
    }
    return reinterpret_cast<void*>(&call);
  }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] void* tracefold_mpi_adapter(MpiHost& host, int wanted, void* real) {
  if (the_host == nullptr) the_host = &host;
  switch (wanted) {
#define TRACEFOLD_MPI_CALL(index, name, kind, role) \
  case index:                                       \
    return Wrapper<index, meaning::kind, decltype(PMPI_##name)>::bind("MPI_" #name, RegionRole::role, real);
#include TRACEFOLD_LIBRARY_CALLS
#undef TRACEFOLD_MPI_CALL
    default: return nullptr;
  }
}

}  // namespace tracefold::mpi
