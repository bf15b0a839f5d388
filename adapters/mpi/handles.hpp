// Small things that the tables of MPI handles share.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <type_traits>

#include "model/flat_map.hpp"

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
    if (needed_) mutex_.lock();
  }
  void unlock() {
    if (needed_) mutex_.unlock();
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

}  // namespace tracefold::mpi
