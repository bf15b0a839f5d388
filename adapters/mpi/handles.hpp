// Small things that the tables of MPI handles share.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <mutex>
#include <type_traits>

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

}  // namespace tracefold::mpi
