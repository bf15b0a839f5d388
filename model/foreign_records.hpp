// Records of an imported OTF2 archive that are carried along as they are.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "model/event.hpp"

namespace tracefold::op {

/// The positions are stored in files: append, never reorder. All but the first are OTF2's names.
inline constexpr auto kForeignWords = std::to_array<std::string_view>({
    "unrecorded_leave",  // The Leave that follows only keeps the regions nested: the archive has none there.
    "leave",             // One that is out of order.
    "buffer_flush",
    "measurement_on_off",
    "mpi_request_test",
    "mpi_collective_begin",
    "mpi_collective_end",
    "non_blocking_collective_complete",
    "comm_create",
    "comm_destroy",
    "rma_win_create",
    "rma_win_destroy",
    "rma_collective_begin",
    "rma_collective_end",
    "rma_group_sync",
    "rma_request_lock",
    "rma_acquire_lock",
    "rma_try_lock",
    "rma_release_lock",
    "rma_sync",
    "rma_wait_change",
    "rma_put",
    "rma_get",
    "rma_atomic",
    "rma_op_complete_blocking",
    "rma_op_complete_non_blocking",
    "rma_op_test",
    "rma_op_complete_remote",
    "thread_fork",
    "thread_join",
    "thread_team_begin",
    "thread_team_end",
    "thread_acquire_lock",
    "thread_release_lock",
    "thread_task_create",
    "thread_task_switch",
    "thread_task_complete",
    "thread_create",
    "thread_begin",
    "thread_wait",
    "thread_end",
    "io_create_handle",
    "io_destroy_handle",
    "io_duplicate_handle",
    "io_seek",
    "io_change_status_flags",
    "io_delete_file",
    "io_operation_begin",
    "io_operation_test",
    "io_operation_issued",
    "io_operation_complete",
    "io_operation_cancelled",
    "io_acquire_lock",
    "io_release_lock",
    "io_try_lock",
});

/// Does not compile for a word that is not in the list.
consteval std::int64_t foreign(std::string_view word) {
  const auto position = std::ranges::find(kForeignWords, word) - kForeignWords.begin();
  return kForeignWords.at(static_cast<std::size_t>(position)).empty() ? -1 : position;
}

/// `comm` and `other` are the record's communicators, windows, files or groups, and `values` its other
/// arguments in OTF2's order. What the record does not have is kUnknown.
struct Foreign {
  static constexpr EventKind kKind = EventKind::Foreign;
  std::int64_t comm, other, record;
  std::array<std::int64_t, 5> values;
};

}  // namespace tracefold::op
