// Parallel regions in GCC's runtime.
#include "adapters/openmp/member.hpp"
#include "adapters/openmp/wrappers.hpp"

namespace tracefold::openmp {
namespace {

using Body = void(void*);

/// Stands in for the data of a region's body.
struct Closure {
  void* reductions;  ///< The runtime looks for them at the start of the data.
  Body* body;
  void* data;
  Level* fork;
  const DescribedRegion* work;  ///< Of a combined construct.
};

/// The barrier at the end is inside the runtime, and a worker stays there until its next region.
void run_member(void* argument) {
  const Closure closure = *static_cast<const Closure*>(argument);
  Member* const member = Member::own();
  if (member == nullptr) return closure.body(closure.data);
  member->begin_team(*closure.fork, call_real<"omp_get_thread_num", int>(),
                     call_real<"omp_get_num_threads", int>());
  if (closure.work != nullptr) member->begin_work(*closure.work, 0);
  closure.body(closure.data);
  member->enter_last_barrier();
}

/// `kWork` is what the region is combined with, or else Construct::Parallel.
template <Symbol kName, Construct kWork>
struct Parallel {
  template <class... Rest>
  struct Wrapper {
    /// Only the form with reductions has a result, and the others' callers ignore it.
    static unsigned call(Body* body, void* data, unsigned threads, Rest... rest) {
      Member* const member = Member::own();
      // The call itself may be a jump, but the body's first line is that of the directive.
      const Word code = address_of(reinterpret_cast<void*>(body)) + 1;
      Level* const fork =
          member == nullptr
              ? nullptr
              : member->fork(code, place_of(__builtin_return_address(0)),
                             threads != 0 ? std::int64_t{threads} : call_real<"omp_get_max_threads", int>());
      if (fork == nullptr) return call_real<kName, unsigned>(body, data, threads, rest...);
      Closure closure{kName.view().ends_with("reductions") ? *static_cast<void**>(data) : nullptr, body, data,
                      fork, kWork == Construct::Parallel ? nullptr : &region_of(kWork, code)};
      const auto result = call_real<kName, unsigned>(run_member, &closure, threads, rest...);
      member->join(*fork);
      return result;
    }
  };
};

/// `Count` arguments follow the number of threads.
template <Symbol kName, std::size_t Count, Construct kWork>
void offer_parallel(WrapperSearch& search) {
  search.offer<kName>(passing_on<Parallel<kName, kWork>::template Wrapper, Count>());
}

}  // namespace

void offer_gomp_teams(WrapperSearch& search) {
  offer_parallel<"GOMP_parallel", 1, Construct::Parallel>(search);
  offer_parallel<"GOMP_parallel_reductions", 1, Construct::Parallel>(search);
  offer_parallel<"GOMP_parallel_sections", 2, Construct::Sections>(search);
  offer_parallel<"GOMP_parallel_loop_static", 5, Construct::Loop>(search);
  offer_parallel<"GOMP_parallel_loop_dynamic", 5, Construct::Loop>(search);
  offer_parallel<"GOMP_parallel_loop_guided", 5, Construct::Loop>(search);
  offer_parallel<"GOMP_parallel_loop_nonmonotonic_dynamic", 5, Construct::Loop>(search);
  offer_parallel<"GOMP_parallel_loop_nonmonotonic_guided", 5, Construct::Loop>(search);
  offer_parallel<"GOMP_parallel_loop_runtime", 4, Construct::Loop>(search);
  offer_parallel<"GOMP_parallel_loop_nonmonotonic_runtime", 4, Construct::Loop>(search);
  offer_parallel<"GOMP_parallel_loop_maybe_nonmonotonic_runtime", 4, Construct::Loop>(search);
}

}  // namespace tracefold::openmp
