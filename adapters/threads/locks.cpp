#include "adapters/threads/locks.hpp"

#include "adapters/threads/address_table.hpp"

namespace tracefold::threads {
namespace {

struct Hold {
  const void* lock;
  std::uint32_t number;
  std::uint32_t depth;
};

struct Holds {
  std::array<Hold, 8> listed;
  std::uint32_t count;
  std::uint32_t unlisted;

  Hold* find(const void* lock) {
    for (std::uint32_t index = count; index-- > 0;) {
      if (listed[index].lock == lock) return &listed[index];
    }
    return nullptr;
  }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Holds own_holds{};
constinit AddressTable lock_numbers;

/// In the order of first use, so that ranks that do the same agree. Beyond the table's room, by the address.
std::uint32_t number_of(const void* lock) {
  const Word address = address_of(lock);
  Word number = lock_numbers.find(address);
  if (number == 0) [[unlikely]] {
    number = lock_numbers.add(address);
  }
  constexpr Word kSpareNumbers = UINT32_MAX - AddressTable::kMostKeys;
  return static_cast<std::uint32_t>(
      number != 0 ? number - 1 : AddressTable::kMostKeys + address / sizeof(int) % kSpareNumbers);
}

/// The holders' order follows from their times, so the clock must not be read ahead of the lock.
void wait_for_earlier_instructions() {
#if defined(__x86_64__)
  __builtin_ia32_lfence();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

}  // namespace

Ticks note_acquired(op::LockKind kind, const void* lock, bool may_nest) noexcept {
  wait_for_earlier_instructions();
  const Ticks now = time_for_records();
  if (!is_listening()) return now;
  Holds& own = own_holds;
  Hold* const earlier = own.find(lock);
  if (earlier != nullptr && may_nest) {
    ++earlier->depth;
    return now;
  }
  const Hold hold{lock, number_of(lock), 1};
  if (earlier != nullptr) {
    *earlier = hold;  // Another thread, or code that is not recorded, has released it.
  } else if (own.count < own.listed.size()) {
    own.listed[own.count++] = hold;
  } else {
    ++own.unlisted;
  }
  append_operation(op::LockAcquire{kind, hold.number}, now);
  return now;
}

void note_releasing(op::LockKind kind, const void* lock) noexcept {
  if (!is_listening()) return;
  Holds& own = own_holds;
  if (Hold* const hold = own.find(lock)) {
    if (--hold->depth > 0) return;
    append_operation(op::LockRelease{kind, hold->number}, kAsBefore);
    *hold = own.listed[--own.count];
  } else if (own.unlisted > 0) {
    --own.unlisted;
    append_operation(op::LockRelease{kind, number_of(lock)}, kAsBefore);
  }
}

bool holds(const void* lock) noexcept { return own_holds.find(lock) != nullptr || own_holds.unlisted > 0; }

}  // namespace tracefold::threads
