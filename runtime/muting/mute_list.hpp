#pragma once

#include <atomic>

#include "runtime/record.hpp"

namespace tracefold {

/// A function that no thread records from some time on. Its hooks may stop firing at any moment after this is
/// in the list, even between an enter and its leave.
///
/// The list only grows, and drains use it without a lock. Its first entry stands for no function.
struct Mute {
  Word header = 0;  ///< Of the function's enter records.
  Nanoseconds since = 0;
  std::atomic<Mute*> next{nullptr};

  Mute() = default;
  Mute(Word function, Nanoseconds time) : header{function}, since{time} {}
  Mute(const Mute&) = delete;
  Mute& operator=(const Mute&) = delete;
  /// Takes all later entries with it.
  ~Mute() {
    for (Mute* later = next.exchange(nullptr); later != nullptr;) {
      Mute* const after = later->next.exchange(nullptr);
      delete later;
      later = after;
    }
  }

  void append(Word function, Nanoseconds time) {
    auto* const added = new Mute{function, time};
    Mute* last = this;
    for (Mute* seen = nullptr; !last->next.compare_exchange_strong(seen, added); seen = nullptr) last = seen;
  }
};

}  // namespace tracefold
