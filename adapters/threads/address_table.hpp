#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "model/support/flat_map.hpp"
#include "runtime/record.hpp"

namespace tracefold {

/// A map that all threads read without a lock. It only grows, and is never destroyed. No key or value is 0.
class AddressTable {
 public:
  /// 0 if there is none.
  [[nodiscard]] Word find(Word key) const {
    const Slots* const slots = slots_.load(std::memory_order_acquire);
    if (slots == nullptr) return 0;
    const Slot& slot = (*slots)[position_in(*slots, key)];
    return slot.key.load(std::memory_order_acquire) == key ? slot.value : 0;
  }

  /// As a value: the count of keys, with the new one.
  static constexpr Word kNextNumber = 0;
  /// Returns the key's value, which may be another thread's. 0 if there is no room.
  Word add(Word key, Word value = kNextNumber) noexcept;

  static constexpr std::size_t kMostKeys = std::size_t{1} << 20U;

 private:
  struct Slot {
    std::atomic<Word> key = 0;
    Word value = 0;
  };
  using Slots = std::vector<Slot>;

  static std::size_t position_in(const Slots& slots, Word key) {
    for (std::size_t position = WordHash{}(key) >> 20U;; ++position) {
      position &= slots.size() - 1;
      const Word found = slots[position].key.load(std::memory_order_relaxed);
      if (found == key || found == 0) return position;
    }
  }
  static void put(Slots& slots, Word key, Word value);
  void grow();

  std::atomic<Slots*> slots_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
  std::mutex mutex_;
};

}  // namespace tracefold
