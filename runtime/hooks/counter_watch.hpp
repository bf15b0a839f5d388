// A path between the hot one and the slow one, for a thread whose only counters are those of TRACEFOLD_OS.
// They seldom change, and the time and a word that the kernel writes tell when they may have.
#pragma once

#include "runtime/hooks/hooks.hpp"
#include "runtime/metering/metering.hpp"

namespace tracefold {

/// The assembly hooks rely on the offsets of all members.
struct CounterWatch {
  Word* limit;                     ///< In place of the thread's own.
  Ticks good_until;                ///< The rest is valid only before this time.
  const volatile bool* is_mapped;  ///< False in the child of a fork, where the head is gone.
  const volatile unsigned long long* head;
  Word mark;     ///< The head's value while `values` hold.
  Ticks latest;  ///< Of the latest enter or leave.
  std::array<Word, OsCounters::kCount> values;
};

extern "C" [[gnu::tls_model("initial-exec")]] constinit thread_local CounterWatch tracefold_counter_watch;

/// As HookState::limit, it keeps hooks off the hot path and lets them take this one.
inline Word* watched_limit() { return reinterpret_cast<Word*>(sizeof(Word)); }  // NOLINT(*-int-to-ptr)

/// Where the room ends on either path, or null.
inline Word* real_limit(const HookState& state) {
  return state.limit == watched_limit() ? tracefold_counter_watch.limit : state.limit;
}

/// Does nothing, and returns false, unless the record needs no more than its stores.
inline bool try_append_watched(HookState& state, Word header, Ticks ticks,
                               std::span<const Word> words) noexcept {
  CounterWatch& watch = tracefold_counter_watch;
  Word* out = state.cursor;
  if (state.limit != watched_limit() || out >= watch.limit) return false;
  // The clock comes first, so that the head vouches for the time up to it.
  if (ticks == kNow) ticks = read_counter();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool is_counted = has_counters(type_of(header));
  if (is_counted && (ticks >= watch.good_until || !*watch.is_mapped || *watch.head != watch.mark))
    return false;
  Word sum = *out++ = header;
  sum += * out++ = ticks;
  for (const Word word : words) sum += * out++ = word;
  if (is_counted) {
    for (const Word value : watch.values) sum += * out++ = value;
    watch.latest = std::max(watch.latest, ticks);
  }
  publish_record(state, out, sum);
  return true;
}

}  // namespace tracefold
