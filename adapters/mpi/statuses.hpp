// The statuses that calls fill in.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "adapters/mpi/scratch.hpp"

namespace tracefold::mpi {

/// Reads the number of bytes straight from a status, if the library keeps it where its family does.
class StatusBytes {
 public:
  /// Once MPI has started, and before any other thread uses of().
  static void check_layout() {
    constexpr MPI_Count kBytes = 0x12'8765'4321;
    MPI_Status status{};
    PMPI_Status_set_elements_x(&status, MPI_BYTE, kBytes);
    PMPI_Status_set_cancelled(&status, 1);
    layout_is_known = read(status) == kBytes;
  }

  static std::int64_t of(const MPI_Status& status) {
    if (layout_is_known) [[likely]] {
      return read(status);
    }
    return ask(status);
  }

 private:
  static std::int64_t read(const auto& status) {
    if constexpr (requires { status._ucount; }) {
      return static_cast<std::int64_t>(status._ucount);
    } else if constexpr (requires { status.count_hi_and_cancelled; }) {
      const std::int64_t high = static_cast<std::uint32_t>(status.count_hi_and_cancelled) >> 1U;
      return high << 32U | static_cast<std::uint32_t>(status.count_lo);
    } else {
      return -1;
    }
  }

  [[gnu::noinline]] static std::int64_t ask(const MPI_Status& status) {
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    return bytes;
  }

  static inline bool layout_is_known = false;
};

inline std::int64_t bytes_in(const MPI_Status& status) { return StatusBytes::of(status); }

/// The program's status, or one of ours if it wants none.
class StatusOut {
 public:
  explicit StatusOut(MPI_Status* given) : status_{given == MPI_STATUS_IGNORE ? &own_ : given} {}
  StatusOut(const StatusOut&) = delete;
  StatusOut& operator=(const StatusOut&) = delete;
  ~StatusOut() = default;
  [[nodiscard]] MPI_Status* get() const { return status_; }

 private:
  MPI_Status own_{};
  MPI_Status* status_;
};

class StatusesOut {
 public:
  StatusesOut(int count, MPI_Status* given)
      : own_{given == MPI_STATUSES_IGNORE ? count : 0},
        statuses_{given == MPI_STATUSES_IGNORE ? own_.data() : given} {}
  [[nodiscard]] MPI_Status* get() const { return statuses_; }

 private:
  Scratch<MPI_Status> own_;
  MPI_Status* statuses_;
};

}  // namespace tracefold::mpi
