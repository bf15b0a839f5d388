#pragma once

namespace tracefold {

/// For a rank that is about to exit before MPI_Init. MPICH's launcher takes that for a program without MPI,
/// whatever the status, and would leave the other ranks waiting. Does nothing under any other launcher.
void ask_launcher_to_end_job(int status) noexcept;

}  // namespace tracefold
