// The hot path: what every adapter's hook does to record an event.
#pragma once

#include <atomic>
#include <span>
#include <string_view>
#include <utility>

#include "runtime/clock.hpp"
#include "runtime/record.hpp"

namespace tracefold {

class ThreadRecorder;
struct Waits;

enum class Activity : std::uint8_t {
  Idle,
  Recording,  ///< An event that arrives now comes from a signal handler, and is counted as lost.
  Deaf,       ///< Tracefold is doing its own work, or this thread records no more.
};

/// Needs no constructor, so hooks may fire at any point of a thread's life. The assembly hooks rely on
/// the offsets of the first five members.
struct HookState {
  Word* cursor;
  Word* limit;  ///< Null whenever a record needs more than the processor's counter.
  /// The sum of all words so far, in the journal. After a kill it tells where the records end, and that they
  /// are whole.
  Word* seal;
  std::uint64_t lost_events;
  Activity activity;
  Nesting nesting;
  ThreadRecorder* recorder;
  Word stack_low;
  Word stack_high;
  Waits* waits;  ///< In the journal. Null while the thread is not recorded.
};

extern "C" [[gnu::tls_model("initial-exec")]] constinit thread_local HookState tracefold_hook_state;

/// Makes the record that is written up to `end`, and whose words add up to `sum`, a part of the buffer.
[[gnu::always_inline]] inline void publish_record(HookState& state, Word* end, Word sum) noexcept {
  Word& seal = *state.seal;
  std::atomic_ref{seal}.store(seal + sum, std::memory_order_release);
  // Another thread may read up to the cursor at any time.
  std::atomic_ref{state.cursor}.store(end, std::memory_order_release);
}

/// `out` is the cursor, and has room. `words` follow the header and what `time()` gives.
template <std::size_t N>
[[gnu::always_inline]] inline void write_record(HookState& state, Word* out, Word header, auto time,
                                                const std::array<Word, N>& words) noexcept {
  out[0] = header;
  Word sum = header;
  [&]<std::size_t... I>(std::index_sequence<I...>) { ((sum += out[2 + I] = words[I]), ...); }
  (std::make_index_sequence<N>{});
  sum += out[1] = time();
  publish_record(state, out + 2 + N, sum);
}

/// Keeps a signal handler's hooks out of the buffer while this thread works on it.
class HookGuard {
 public:
  HookGuard() : entered_{tracefold_hook_state.activity == Activity::Idle} {
    if (entered_) [[likely]] {
      tracefold_hook_state.activity = Activity::Recording;
    } else if (tracefold_hook_state.activity == Activity::Recording) {
      ++tracefold_hook_state.lost_events;
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  HookGuard(const HookGuard&) = delete;
  HookGuard& operator=(const HookGuard&) = delete;
  ~HookGuard() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (entered_ && tracefold_hook_state.activity == Activity::Recording)
      tracefold_hook_state.activity = Activity::Idle;
  }
  explicit operator bool() const { return entered_; }

 private:
  bool entered_;
};

/// As a record's time: read the clock now.
inline constexpr Ticks kNow = UINT64_MAX;

/// For a hook that needs the thread's stack bounds before its first record.
void start_recording_thread() noexcept;

/// Starts the thread's recorder, drains its buffer and reads counters, as needed. The caller holds a
/// HookGuard.
void append_slowly(Word header, Ticks ticks, std::span<const Word> words,
                   std::string_view name = {}) noexcept;

/// `words` follow the header and the time.
template <std::size_t N>
[[gnu::always_inline]] inline void append_record(Word header, Ticks ticks,
                                                 const std::array<Word, N>& words) noexcept {
  const HookGuard guard;
  if (!guard) [[unlikely]] {
    return;
  }
  HookState& state = tracefold_hook_state;
  Word* const out = state.cursor;
  if (out >= state.limit) [[unlikely]] {
    const std::array<Word, N> copy = words;  // Only this branch needs them in memory.
    return append_slowly(header, ticks, copy);
  }
  write_record(
      state, out, header, [ticks] { return ticks == kNow ? read_counter() : ticks; }, words);
}

}  // namespace tracefold
