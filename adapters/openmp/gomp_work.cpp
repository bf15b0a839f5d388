// Work-sharing and waiting in GCC's runtime. It never hears of a loop with a static schedule, of a master
// construct, or of the end of a single construct.
#include "adapters/openmp/member.hpp"
#include "adapters/openmp/wrappers.hpp"

namespace tracefold::openmp {
namespace {

void begin_work(Construct construct, const void* return_address, Ticks ticks = kNow) {
  if (Member* const member = Member::own()) {
    const Word place = place_of(return_address);
    member->begin_work(region_of(construct, place), place, ticks);
  }
}

void end_work() {
  if (Member* const member = Member::own()) member->end_work();
}

// Results are passed on as the word that holds them, also where there is none.

template <Symbol kName, Construct kWork>
struct WorkStart {
  template <class... Words>
  struct Wrapper {
    static Word call(Words... words) {
      begin_work(kWork, __builtin_return_address(0));
      return call_real<kName, Word>(words...);
    }
  };
};

template <Symbol kName, std::size_t Count, Construct kWork = Construct::Loop>
void offer_start(WrapperSearch& search) {
  search.offer<kName>(passing_on<WorkStart<kName, kWork>::template Wrapper, Count>());
}

template <Symbol kName>
void end_without_barrier() {
  end_work();
  call_real<kName>();
}

const DescribedRegion& begin_wait(Member& member, Construct construct, Word place) {
  if (construct == Construct::TaskWait || construct == Construct::TaskGroup)
    return member.task_region(construct, place);
  // The barrier that ends a work-sharing construct has its place, since compilers give the call no line.
  if (const DescribedRegion* const work = member.level().work;
      work != nullptr && construct == Construct::ImplicitBarrier) {
    place = work->description.code;
    member.end_work();
  }
  return region_of(construct, place);
}

template <Symbol kName, Construct kConstruct, class... Words>
Word timed(Words... words) {
  Member* const member = Member::own();
  if (member == nullptr) return call_real<kName, Word>(words...);
  const Word site = place_of(__builtin_return_address(0));
  const DescribedRegion& region = begin_wait(*member, kConstruct, site);
  enter_region(region, 0, site);
  const Word result = call_real<kName, Word>(words...);
  leave_region(region);
  return result;
}

template <Symbol kName, Construct kConstruct, class... Words>
void offer_timed(WrapperSearch& search) {
  search.offer<kName>(timed<kName, kConstruct, Words...>);
}

/// The thread that gets null runs the block. The others have waited for its values.
void* start_single_with_copy() {
  const Ticks start = time_for_records();
  void* const values = call_real<"GOMP_single_copy_start", void*>();
  if (values == nullptr) {
    begin_work(Construct::Single, __builtin_return_address(0), start);
  } else {
    const Word place = place_of(__builtin_return_address(0));
    const DescribedRegion& barrier = region_of(Construct::ImplicitBarrier, place);
    enter_region(barrier, 0, place, start);
    leave_region(barrier);
  }
  return values;
}

}  // namespace

void offer_gomp_work(WrapperSearch& search) {
  offer_start<"GOMP_loop_start", 9>(search);
  offer_start<"GOMP_loop_static_start", 6>(search);
  offer_start<"GOMP_loop_dynamic_start", 6>(search);
  offer_start<"GOMP_loop_guided_start", 6>(search);
  offer_start<"GOMP_loop_runtime_start", 5>(search);
  offer_start<"GOMP_loop_nonmonotonic_dynamic_start", 6>(search);
  offer_start<"GOMP_loop_nonmonotonic_guided_start", 6>(search);
  offer_start<"GOMP_loop_nonmonotonic_runtime_start", 5>(search);
  offer_start<"GOMP_loop_maybe_nonmonotonic_runtime_start", 5>(search);
  offer_start<"GOMP_loop_ordered_start", 9>(search);
  offer_start<"GOMP_loop_ordered_static_start", 6>(search);
  offer_start<"GOMP_loop_ordered_dynamic_start", 6>(search);
  offer_start<"GOMP_loop_ordered_guided_start", 6>(search);
  offer_start<"GOMP_loop_ordered_runtime_start", 5>(search);
  offer_start<"GOMP_loop_doacross_start", 8>(search);
  offer_start<"GOMP_loop_doacross_static_start", 5>(search);
  offer_start<"GOMP_loop_doacross_dynamic_start", 5>(search);
  offer_start<"GOMP_loop_doacross_guided_start", 5>(search);
  offer_start<"GOMP_loop_doacross_runtime_start", 4>(search);
  offer_start<"GOMP_loop_ull_start", 10>(search);
  offer_start<"GOMP_loop_ull_static_start", 7>(search);
  offer_start<"GOMP_loop_ull_dynamic_start", 7>(search);
  offer_start<"GOMP_loop_ull_guided_start", 7>(search);
  offer_start<"GOMP_loop_ull_runtime_start", 6>(search);
  offer_start<"GOMP_loop_ull_nonmonotonic_dynamic_start", 7>(search);
  offer_start<"GOMP_loop_ull_nonmonotonic_guided_start", 7>(search);
  offer_start<"GOMP_loop_ull_nonmonotonic_runtime_start", 6>(search);
  offer_start<"GOMP_loop_ull_maybe_nonmonotonic_runtime_start", 6>(search);
  offer_start<"GOMP_loop_ull_ordered_start", 10>(search);
  offer_start<"GOMP_loop_ull_ordered_static_start", 7>(search);
  offer_start<"GOMP_loop_ull_ordered_dynamic_start", 7>(search);
  offer_start<"GOMP_loop_ull_ordered_guided_start", 7>(search);
  offer_start<"GOMP_loop_ull_ordered_runtime_start", 6>(search);
  offer_start<"GOMP_loop_ull_doacross_start", 8>(search);
  offer_start<"GOMP_loop_ull_doacross_static_start", 5>(search);
  offer_start<"GOMP_loop_ull_doacross_dynamic_start", 5>(search);
  offer_start<"GOMP_loop_ull_doacross_guided_start", 5>(search);
  offer_start<"GOMP_loop_ull_doacross_runtime_start", 4>(search);
  offer_start<"GOMP_sections_start", 1, Construct::Sections>(search);
  offer_start<"GOMP_sections2_start", 3, Construct::Sections>(search);

  search.offer<"GOMP_loop_end_nowait">(end_without_barrier<"GOMP_loop_end_nowait">);
  search.offer<"GOMP_sections_end_nowait">(end_without_barrier<"GOMP_sections_end_nowait">);
  search.offer<"GOMP_single_copy_start">(start_single_with_copy);
  offer_timed<"GOMP_single_start", Construct::Single>(search);
  offer_timed<"GOMP_single_copy_end", Construct::ImplicitBarrier, Word>(search);
  offer_timed<"GOMP_loop_end", Construct::ImplicitBarrier>(search);
  offer_timed<"GOMP_loop_end_cancel", Construct::ImplicitBarrier>(search);
  offer_timed<"GOMP_sections_end", Construct::ImplicitBarrier>(search);
  offer_timed<"GOMP_sections_end_cancel", Construct::ImplicitBarrier>(search);
  offer_timed<"GOMP_barrier", Construct::Barrier>(search);
  offer_timed<"GOMP_barrier_cancel", Construct::Barrier>(search);
  offer_timed<"GOMP_taskwait", Construct::TaskWait>(search);
  offer_timed<"GOMP_taskwait_depend", Construct::TaskWait, Word>(search);
  offer_timed<"GOMP_taskgroup_end", Construct::TaskGroup>(search);
}

}  // namespace tracefold::openmp
