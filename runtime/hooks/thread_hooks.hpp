// What the adapters of OpenMP and pthreads need of the calling thread's recorder.
#pragma once

#include "runtime/hooks/farewell.hpp"
#include "runtime/hooks/region_hooks.hpp"

namespace tracefold {

/// Starts the thread's recorder. Null if it records nothing. The files list threads by the `place` that they
/// first gave.
Farewell* own_farewell(std::uint64_t place) noexcept;

/// The session's clock, or kNow on a thread without a recorder.
Ticks read_clock_slowly() noexcept;
void drain_early() noexcept;

inline bool is_listening() { return tracefold_hook_state.activity == Activity::Idle; }

/// A time for several records.
inline Ticks time_for_records() {
  return tracefold_hook_state.limit != nullptr ? read_counter() : read_clock_slowly();
}

/// As an operation's time.
inline constexpr Ticks kAsBefore = 0;

template <class Operation>
[[gnu::always_inline]] inline void append_operation(const Operation& operation, Ticks ticks) noexcept {
  append_record(header_of(RecordType::Operation, static_cast<Word>(Operation::kKind)), ticks,
                std::bit_cast<std::array<Word, sizeof operation / sizeof(Word)>>(operation));
}

}  // namespace tracefold
