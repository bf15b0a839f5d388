// The hot path of a library's wrappers, in a form that a separately loaded adapter can compile in line.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <utility>

#include "runtime/hooks/hooks.hpp"

namespace tracefold {

/// What the wrappers keep for each thread, beside its HookState.
struct WrapperState {
  /// When the latest C call of a binding returned, or kNow. The binding's call ends at that time too.
  Ticks returned_in_binding;
  unsigned calls_until_sample;
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local WrapperState wrapper_state;

/// Differs between live threads, and lies at the same distance from an initial-exec variable in all of them.
[[gnu::always_inline]] inline Word thread_anchor() {
#if defined(__x86_64__) || defined(__aarch64__)
  return address_of(__builtin_thread_pointer());
#else
  return pthread_self();
#endif
}

/// Does nothing, and returns false, unless the record needs no more than its stores. `words` follow the
/// header and what `time()` gives.
template <std::size_t N>
[[gnu::always_inline]] inline bool try_append(HookState& state, Word header, auto time,
                                              const std::array<Word, N>& words) noexcept {
  if (state.activity != Activity::Idle) [[unlikely]] {
    return false;
  }
  state.activity = Activity::Recording;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  Word* const out = state.cursor;
  const bool has_room = out < state.limit;
  if (has_room) [[likely]] {
    write_record(state, out, header, time, words);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  state.activity = Activity::Idle;
  return has_room;
}

/// `Core` says how to reach the calling thread's hook_state() and wrapper_state(), and the host().
template <class Core>
class LibraryHooks {
 public:
  LibraryHooks() = default;

  [[nodiscard]] Nesting nesting() const { return state_.nesting; }
  void set_nesting(Nesting nesting) const { state_.nesting = nesting; }
  [[nodiscard]] Waits* waits() const { return state_.waits; }
  /// If so, the session's clock is read_counter().
  [[nodiscard]] bool is_fast() const { return state_.limit != nullptr; }

  [[nodiscard]] bool try_enter(const LibraryCall& call, Word frame, Word site) const noexcept {
    return try_append(
        state_, enter_header(call), [] { return read_counter(); }, std::array{frame, site});
  }

  void enter(const LibraryCall& call, Word frame, Word site) const noexcept {
    if (!try_enter(call, frame, site)) [[unlikely]] {
      hand_over(enter_header(call), kNow, frame, site);
    }
  }

  /// `ticks` of 0 stand for the time of the event before.
  template <std::size_t N>
  void operation(EventKind kind, Ticks ticks, const std::array<std::int64_t, N>& fields) const noexcept {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      append(operation_header(kind), ticks, static_cast<Word>(fields[I])...);
    }
    (std::make_index_sequence<N>{});
  }

  /// Now and then, this has the host time what a call of the program's took since `ticks`.
  void leave(Ticks ticks, Nesting before) const noexcept {
    if (ticks == kNow) [[unlikely]] {
      return hand_over(header_of(RecordType::LibraryLeave), kNow);
    }
    append(header_of(RecordType::LibraryLeave), ticks);
    if (before == Nesting::Outside && --Core::wrapper_state().calls_until_sample == 0) [[unlikely]] {
      Core::host().sample_call(ticks);
    }
  }

  /// The time for a leave(). Counters have to be read before the clock is.
  [[nodiscard]] Ticks or_now(Ticks ticks) const {
    return ticks == kNow && is_fast() ? read_counter() : ticks;
  }

 private:
  static Word enter_header(const LibraryCall& call) {
    return header_of(RecordType::LibraryEnter, address_of(&call));
  }

  void append(Word header, Ticks ticks, auto... words) const noexcept {
    if (!try_append(
            state_, header, [ticks] { return ticks; }, std::array<Word, sizeof...(words)>{words...}))
        [[unlikely]] {
      hand_over(header, ticks, words...);
    }
  }

  /// Takes the words one by one, so that the fast path need not keep them in memory.
  [[gnu::noinline, gnu::cold]] static void hand_over(Word header, Ticks ticks, auto... words) noexcept {
    Core::host().append(header, ticks, std::array<Word, sizeof...(words)>{words...});
  }

  HookState& state_ = Core::hook_state();
};

}  // namespace tracefold
