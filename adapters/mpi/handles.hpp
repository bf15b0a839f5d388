// Small things that the tables of MPI handles share.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <type_traits>

#include "model/support/flat_map.hpp"

namespace tracefold::mpi {

/// Handles are pointers in one library and integers in the other.
template <class Handle>
std::uint64_t key_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uint64_t>(handle);
  } else {
    return static_cast<std::uint32_t>(handle);
  }
}

/// One of 2^Bits.
template <unsigned Bits>
std::size_t slot_of(std::uint64_t key) {
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b1;
  return static_cast<std::uint32_t>(key) * kGoldenRatio >> (32 - Bits);
}

inline int never_copy_attribute(MPI_Comm /*comm*/, int /*keyval*/, void* /*state*/, void* /*in*/,
                                void* /*out*/, int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

/// Locks only under MPI_THREAD_MULTIPLE. It is never held across a call into MPI.
class TableMutex {
 public:
  explicit TableMutex(bool needed) : needed_{needed} {}
  void lock() {
    if (needed_) [[unlikely]] {
      mutex_.lock();
    }
  }
  void unlock() {
    if (needed_) [[unlikely]] {
      mutex_.unlock();
    }
  }

 private:
  bool needed_;
  std::mutex mutex_;
};

/// What is known about the handles of one kind. A handle's value is reused as soon as it is freed, maybe by
/// another thread, so take() comes before the call that frees it.
template <class Handle, class Value>
class HandleMap {
 public:
  explicit HandleMap(bool threads_share_it) : mutex_{threads_share_it} {}

  void put(Handle handle, const Value& value) {
    const std::scoped_lock lock{mutex_};
    values_.find_or_add(key_of(handle), [] { return Value{}; }) = value;
  }

  /// Runs `use` on the value, if there is one, with no other thread at it.
  template <class Use>
  void with(Handle handle, Use use) {
    const std::scoped_lock lock{mutex_};
    if (Value* value = values_.find(key_of(handle))) use(*value);
  }

  std::optional<Value> find(Handle handle) {
    std::optional<Value> found;
    with(handle, [&found](const Value& value) { found = value; });
    return found;
  }

  /// Leaves a value that `is_meant` refuses.
  template <class Predicate>
  std::optional<Value> take_if(Handle handle, Predicate is_meant) {
    std::optional<Value> taken;
    with(handle, [&](Value& value) {
      if (!is_meant(value)) return;
      taken = std::move(value);
      values_.erase(key_of(handle));
    });
    return taken;
  }

  std::optional<Value> take(Handle handle) {
    return take_if(handle, [](const Value& /*value*/) { return true; });
  }

 private:
  TableMutex mutex_;
  FlatMap<std::uint64_t, Value> values_;
};

/// In front of a HandleMap, for what stays true of a handle until it is freed. A handle keeps its slot for
/// life, and no thread uses a handle while another frees it, so readers take no lock and write nothing.
template <class Handle, class Value>
class HandleCache {
 public:
  [[nodiscard]] const Value* find(Handle handle) const {
    const Slot& slot = slots_[place_of(handle)];
    return slot.key.load(std::memory_order_acquire) == key_of(handle) ? &slot.value : nullptr;
  }

  [[nodiscard]] bool has_room_for(Handle handle) const { return slots_[place_of(handle)].key == kFree; }

  /// Does nothing if the slot is taken.
  void offer(Handle handle, const Value& value) {
    Slot& slot = slots_[place_of(handle)];
    if (std::uint64_t free = kFree; slot.key != kFree || !slot.key.compare_exchange_strong(free, kFilling))
      return;
    slot.value = value;
    slot.key.store(key_of(handle), std::memory_order_release);
  }

  void drop(Handle handle) {
    std::uint64_t key = key_of(handle);
    slots_[place_of(handle)].key.compare_exchange_strong(key, kFree);
  }

 private:
  // No library has these handles.
  static constexpr std::uint64_t kFree = 0;
  static constexpr std::uint64_t kFilling = UINT64_MAX;
  static constexpr unsigned kPlaceBits = 10;

  struct Slot {
    std::atomic<std::uint64_t> key = kFree;
    Value value{};
  };

  static std::size_t place_of(Handle handle) { return slot_of<kPlaceBits>(key_of(handle)); }

  std::array<Slot, std::size_t{1} << kPlaceBits> slots_{};
};

}  // namespace tracefold::mpi
