#pragma once

#include <array>
#include <atomic>

#include "runtime/muting/dropped_code.hpp"

namespace tracefold {

/// Stops one thread's needless hooks from firing, for all threads.
///
/// A drain cannot do that, since the code may have been unloaded by then. So the next few hooks after it take
/// the slow path, and each that is needless silences itself.
class Silencer {
 public:
  /// `latest` is the last unload that `hooks` take into account.
  void watch_for(NeedlessHooks hooks, const Unload& latest);
  [[nodiscard]] bool is_watching() const { return patience_ > 0; }
  /// Counts a hook that fires while it is watching. If true, call silence() before the hook returns.
  bool wants(Word header) noexcept;
  void silence(Word header) noexcept;

 private:
  NeedlessHooks hooks_;
  const Unload* latest_unload_ = nullptr;
  unsigned patience_ = 0;
};

/// The hooks of -finstrument-functions cannot be patched out safely, since they may be reached by a jump.
/// They look their function up here instead. One whose slot is taken goes on firing, and drains drop it.
class SilencedFunctions {
 public:
  bool has(Word function) { return slot_of(function).load(std::memory_order_relaxed) == function; }
  void add(Word function) {
    Word free = 0;
    slot_of(function).compare_exchange_strong(free, function);
  }
  void forget(const Module& unloaded);

 private:
  std::atomic<Word>& slot_of(Word function) { return slots_[(function >> 4U) % slots_.size()]; }

  std::array<std::atomic<Word>, 8192> slots_{};
};

extern constinit SilencedFunctions silenced_functions;

}  // namespace tracefold
