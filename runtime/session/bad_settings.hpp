#pragma once

#include <string_view>

namespace tracefold {

/// For a process that has not started MPI. Has the job say `problem`, once if all ranks have it, and ends the
/// job.
[[noreturn]] void exit_for_bad_settings(std::string_view problem) noexcept;

}  // namespace tracefold
