// One wrapper for each row that the build made from calls.tbl and this library's mpi.h.
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <cstdio>
#include <type_traits>

#include "adapters/mpi/adapter_interface.hpp"
#include "adapters/mpi/semantics/completion.hpp"
#include "adapters/mpi/semantics/environment.hpp"
#include "adapters/mpi/semantics/files.hpp"
#include "adapters/mpi/semantics/neighbourhood.hpp"
#include "adapters/mpi/semantics/one_sided.hpp"
#include "adapters/mpi/semantics/persistent.hpp"
#include "adapters/mpi/semantics/probes.hpp"

namespace tracefold::mpi {
namespace {

using namespace meaning;

std::atomic<IsMadeByTool*> is_made_by_tool = nullptr;

[[gnu::cold]] void note_call_without_job(MpiHost& host, const LibraryCall& function) {
  static std::atomic<bool> noted;
  if (!Job::has_been_started()) {
    if (!noted.exchange(true))
      host.note_gap(
          "MPI was used before Tracefold had seen all ranks start it together, and those calls are only "
          "timed");
  } else if (static std::atomic<bool> said;
             Job::was_finished_by_root() && moves_data(function) && !said.exchange(true)) {
    host.say_now("warning: the program called " + std::string{function.name} +
                 " after the results were written, so they lack it and any later call");
  }
}

/// Shared by all calls with one meaning and signature.
template <class Meaning, class Result, class... Arguments>
[[gnu::noinline]] Result intercept(const LibraryCall& function, note::Mark mark, const void* frame,
                                   const void* site, Result (*real)(Arguments...), Arguments... arguments) {
  Call call{function, mark, frame, site};
  if constexpr (std::is_base_of_v<AtAnyTime, Meaning>) return Meaning::run(call, real, arguments...);
  if (Job::current() == nullptr) [[unlikely]] {
    note_call_without_job(call.host(), function);
  } else if (!call.is_nested() || !is_made_by_tool.load()(site, &is_made_by_tool)) [[likely]] {
    return Meaning::run(call, real, arguments...);
  }
  return real(arguments...);
}

/// Records the enter, if the call can be a lean one.
template <class Meaning>
bool begins_lean(Hooks hooks, Nesting before, const LibraryCall& function, const void* frame,
                 const void* site) {
  if (!std::is_same_v<Meaning, Timed> && !Turns::is_alone()) [[unlikely]] {
    return false;
  }
  if (before == Nesting::Outside) [[likely]] {
    return hooks.try_enter(function, address_of(frame), address_of(site));
  }
  return before == Nesting::InBinding && hooks.is_fast();
}

/// For MPI_Pcontrol, whose arguments vary.
template <std::size_t Index, note::Mark TheMark, class Meaning, class Signature>
struct Wrapper {
  static void* bind(const LibraryCall& /*call*/, void* /*target*/) { return nullptr; }
};

template <std::size_t Index, note::Mark TheMark, class Meaning, class Result, class... Arguments>
struct Wrapper<Index, TheMark, Meaning, Result(Arguments...)> {
  static inline std::atomic<const LibraryCall*> function = nullptr;
  static inline std::atomic<Result (*)(Arguments...)> real = nullptr;

  [[gnu::flatten]] static Result call(Arguments... arguments) {
    const LibraryCall& row = *function.load(std::memory_order_relaxed);
    if constexpr (std::is_base_of_v<Frequent, Meaning>) {
      const Hooks hooks;
      const Nesting before = hooks.nesting();
      if (begins_lean<Meaning>(hooks, before, row, __builtin_dwarf_cfa(), __builtin_return_address(0)))
          [[likely]] {
        Call lean{row, TheMark, hooks, before};
        return Meaning::run(lean, real.load(std::memory_order_relaxed), arguments...);
      }
    }
    return intercept<Meaning>(row, TheMark, __builtin_dwarf_cfa(), __builtin_return_address(0), real.load(),
                              arguments...);
  }

  static void* bind(const LibraryCall& row, void* target) {
    function = &row;
    real = reinterpret_cast<Result (*)(Arguments...)>(target);
    return reinterpret_cast<void*>(&call);
  }
};

class LibraryAdapter final : public Adapter {
 public:
  /// MPICH and its relatives keep one binary interface. Open MPI kept one from version 3 to version 5.
  std::string objection() override {
#ifdef OPEN_MPI
    const auto interface_of = [](int major) { return major >= 3 && major <= 5 ? 3 : major; };
    const std::string loaded = library_name();
    if (int major = 0; std::sscanf(loaded.c_str(), "Open MPI v%d", &major) == 1 &&
                       interface_of(major) != interface_of(OMPI_MAJOR_VERSION)) {
      return "the program uses " + loaded + ", but Tracefold was built for Open MPI " +
             std::to_string(OMPI_MAJOR_VERSION) +
             ", which has another binary interface; build it with that library's mpicc";
    }
#endif
    return {};
  }

  void* wrap(std::size_t wanted, const LibraryCall& call, void* real) override {
    switch (wanted) {
#define TRACEFOLD_MPI_CALL(index, name, kind, role, level) \
  case index:                                              \
    return Wrapper<index, note::mark_of(#name), kind, decltype(P##name)>::bind(call, real);
#include TRACEFOLD_LIBRARY_CALLS
#undef TRACEFOLD_MPI_CALL
      default: return nullptr;
    }
  }

  int share(double own, ForeignComm comm, double* all, const LibraryCall& allgather, const void* frame,
            const void* site) override {
    // A pointer in one library, and an integer in the other.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    MPI_Comm handle =
        comm.is_fortran ? PMPI_Comm_f2c(static_cast<MPI_Fint>(comm.handle)) : (MPI_Comm)comm.handle;
    return intercept<Allgather>(allgather, note::mark_of("MPI_Allgather"), frame, site, &PMPI_Allgather,
                                static_cast<const void*>(&own), 1, MPI_DOUBLE, static_cast<void*>(all), 1,
                                MPI_DOUBLE, handle);
  }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Adapter* tracefold_mpi_adapter(MpiHost& host,
                                                                         IsMadeByTool* by_tool) {
  CoreLink::connect(host);
  is_made_by_tool = by_tool;
  return new LibraryAdapter;
}

}  // namespace tracefold::mpi
