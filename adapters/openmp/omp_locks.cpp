// Locks, and critical and ordered constructs, in any runtime.
#include "adapters/openmp/member.hpp"
#include "adapters/openmp/wrappers.hpp"
#include "adapters/threads/locks.hpp"

namespace tracefold::openmp {
namespace {

constexpr op::LockKind kOmpLock = op::LockKind::OpenMp;

template <Symbol kName>
struct LockCall {
  /// Fortran's names end in an underscore.
  static constexpr std::string_view kPlainName = kName.view().substr(0, kName.view().rfind("lock") + 4);
  static inline constinit const DescribedRegion kRegion{
      {.name = kPlainName, .file = "OMP", .paradigm = Paradigm::OpenMp, .role = RegionRole::Wrapper}};
  static constexpr bool kNests = kPlainName.ends_with("nest_lock");

  template <Symbol kTest, Symbol kUnset>
  static int take(void* lock) {
    if (Member::own() == nullptr) return call_real<kName, int>(lock);
    constexpr bool kWaits = kPlainName.starts_with("omp_set");
    const void* const site = __builtin_return_address(0);
    int result = 0;
    threads::take_lock(
        {address_of(site), &kRegion, &LockCall<kUnset>::kRegion}, lock,
        [&] { return (result = call_real<kTest, int>(lock)) != 0 || !kWaits; },
        [&] { result = call_real<kName, int>(lock); },
        [&](Ticks ticks) { enter_region(kRegion, 0, place_of(site), ticks); },
        [&] {
          const Ticks end =
              kWaits || result != 0 ? threads::note_acquired(kOmpLock, lock, kNests) : time_for_records();
          leave_region(kRegion, end);
          return end;
        });
    return result;
  }

  static void release(void* lock) {
    if (threads::is_held_unseen(lock) || Member::own() == nullptr) return call_real<kName>(lock);
    enter_region(kRegion, 0, place_of(__builtin_return_address(0)));
    threads::note_releasing(kOmpLock, lock);
    call_real<kName>(lock);
    leave_region(kRegion);
  }
};

template <Symbol kSet, Symbol kTest, Symbol kUnset>
void offer_lock_calls(WrapperSearch& search) {
  search.offer_with<kSet, kTest>(LockCall<kSet>::template take<kTest, kUnset>);
  search.offer<kTest>(LockCall<kTest>::template take<kTest, kUnset>);
  search.offer<kUnset>(LockCall<kUnset>::release);
}

/// Without a `lock`, the construct is an ordered one. That is never muted.
void enter_exclusive(const void* lock, const void* return_address, auto real) {
  Member* const member = Member::own();
  if (member == nullptr) return real();
  const Word place = place_of(return_address);
  const DescribedRegion& whole = region_of(lock != nullptr ? Construct::Critical : Construct::Ordered, place);
  const DescribedRegion& block =
      region_of(lock != nullptr ? Construct::CriticalBlock : Construct::OrderedBlock, place);
  if (!member->make_room(2)) return real();
  const auto enter = [&](Ticks ticks) {
    member->push({&whole, &member->level()});
    member->push({&block, &member->level()});
    enter_region(whole, 0, place, ticks);
  };
  if (lock == nullptr) {
    threads::prepare_for_lock();
    enter(kNow);
    real();
    return enter_region(block);
  }
  threads::take_lock(
      {place, &whole, &block}, lock, [] { return false; }, real, enter,
      [&] {
        const Ticks end = threads::note_acquired(kOmpLock, lock);
        enter_region(block, 0, 0, end);
        return end;
      });
}

void leave_exclusive(const void* lock, auto real) {
  if (lock != nullptr && threads::is_held_unseen(lock)) return real();
  Member* const member = Member::own();
  const RegionRole role = lock != nullptr ? RegionRole::CriticalBlock : RegionRole::OrderedBlock;
  if (member == nullptr || member->top() == nullptr || member->top()->region->description.role != role)
    return real();
  leave_region(*member->top()->region);
  member->pop();
  if (lock != nullptr) threads::note_releasing(kOmpLock, lock);
  real();
  leave_region(*member->top()->region);
  member->pop();
}

constexpr char kUnnamedCritical = 0;

// Each says which lock a runtime's arguments name.
struct Unnamed {
  const void* operator()() const { return &kUnnamedCritical; }
};
template <std::size_t Position>
struct Named {
  const void* operator()(auto... words) const {
    return std::bit_cast<const void*>(std::array{words...}[Position]);
  }
};
struct InOrder {
  const void* operator()(auto... /*words*/) const { return nullptr; }
};

template <Symbol kName, class Lock, class... Words>
void start_exclusive(Words... words) {
  enter_exclusive(Lock{}(words...), __builtin_return_address(0), [=] { call_real<kName>(words...); });
}

template <Symbol kName, class Lock, class... Words>
void end_exclusive(Words... words) {
  leave_exclusive(Lock{}(words...), [=] { call_real<kName>(words...); });
}

template <Symbol kStart, Symbol kEnd, class Lock, class... Words>
void offer_exclusive(WrapperSearch& search) {
  search.offer<kStart>(start_exclusive<kStart, Lock, Words...>);
  search.offer<kEnd>(end_exclusive<kEnd, Lock, Words...>);
}

}  // namespace

void offer_locks(WrapperSearch& search) {
  offer_lock_calls<"omp_set_lock", "omp_test_lock", "omp_unset_lock">(search);
  offer_lock_calls<"omp_set_lock_", "omp_test_lock_", "omp_unset_lock_">(search);
  offer_lock_calls<"omp_set_nest_lock", "omp_test_nest_lock", "omp_unset_nest_lock">(search);
  offer_lock_calls<"omp_set_nest_lock_", "omp_test_nest_lock_", "omp_unset_nest_lock_">(search);
  offer_exclusive<"GOMP_critical_start", "GOMP_critical_end", Unnamed>(search);
  offer_exclusive<"GOMP_critical_name_start", "GOMP_critical_name_end", Named<0>, Word>(search);
  offer_exclusive<"GOMP_ordered_start", "GOMP_ordered_end", InOrder>(search);
  offer_exclusive<"__kmpc_critical", "__kmpc_end_critical", Named<2>, Word, Word, Word>(search);
  search.offer<"__kmpc_critical_with_hint">(
      start_exclusive<"__kmpc_critical_with_hint", Named<2>, Word, Word, Word, Word>);
  offer_exclusive<"__kmpc_ordered", "__kmpc_end_ordered", InOrder, Word, Word>(search);
}

}  // namespace tracefold::openmp
