#include "adapters/threads/address_table.hpp"

#include "runtime/own_work.hpp"

namespace tracefold {

void AddressTable::put(Slots& slots, Word key, Word value) {
  Slot& slot = slots[position_in(slots, key)];
  slot.value = value;
  slot.key.store(key, std::memory_order_release);
}

/// The old slots stay, since other threads may be reading them.
void AddressTable::grow() {
  constexpr std::size_t kFewestSlots = 256;
  const Slots* const old = slots_;
  auto* const larger = new Slots(old == nullptr ? kFewestSlots : 2 * old->size());
  for (const Slot& slot : old == nullptr ? std::span<const Slot>{} : *old) {
    if (slot.key != 0) put(*larger, slot.key, slot.value);
  }
  slots_ = larger;
}

Word AddressTable::add(Word key, Word value) noexcept {
  if (size_ == kMostKeys) return find(key);
  const SignalHold signals;
  const OwnWork own_work;
  try {
    const std::scoped_lock lock{mutex_};
    if (const Word known = find(key); known != 0 || size_ == kMostKeys) return known;
    if (slots_ == nullptr || 2 * (size_ + 1) > slots_.load()->size()) grow();
    if (value == kNextNumber) value = size_ + 1;
    put(*slots_, key, value);
    ++size_;
    return value;
  } catch (...) {
    return 0;
  }
}

}  // namespace tracefold
