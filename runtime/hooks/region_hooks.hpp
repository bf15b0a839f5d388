// The hot path of described regions.
#pragma once

#include "runtime/hooks/described_region.hpp"
#include "runtime/hooks/hooks.hpp"

namespace tracefold {

/// Tells the journal of a region before its first record. False if that record is not to be made.
bool announce_region(const DescribedRegion& region) noexcept;

[[gnu::always_inline]] inline bool is_recorded(const DescribedRegion& region) noexcept {
  const DescribedRegion::State state = region.state.load(std::memory_order_acquire);
  if (state == DescribedRegion::State::Recorded) [[likely]] {
    return true;
  }
  return state == DescribedRegion::State::New && announce_region(region);
}

/// A wrapper that is left in the same call gives its __builtin_dwarf_cfa() as `frame`, so that a jump or an
/// exception ends the region. With 0, it lasts at most as long as the region around it. `site` is a return
/// address, or 0.
[[gnu::always_inline]] inline void enter_region(const DescribedRegion& region, Word frame = 0, Word site = 0,
                                                Ticks ticks = kNow) noexcept {
  if (is_recorded(region))
    append_record(header_of(RecordType::DescribedEnter, address_of(&region)), ticks, std::array{frame, site});
}

/// Ends the innermost visit and all that is open inside it. Does nothing if there is none, or if an MPI call
/// is open inside it.
[[gnu::always_inline]] inline void leave_region(const DescribedRegion& region, Ticks ticks = kNow) noexcept {
  if (is_recorded(region))
    append_record(header_of(RecordType::DescribedLeave, address_of(&region)), ticks, std::array<Word, 0>{});
}

}  // namespace tracefold
