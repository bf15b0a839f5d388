// What Tracefold says on stderr, and how a job says it only once.
#pragma once

#include <optional>
#include <string_view>

namespace tracefold {

inline constexpr int kBadInputStatus = 2;

/// Writes "tracefold: text" as one line, past the program's own buffers.
void say(std::string_view text);

/// This process's rank, if its launcher has put that into the environment.
std::optional<int> launcher_rank();

/// For an error that every rank meets before MPI is up: the first rank says it, and the others give it
/// time to, since a launcher kills the job when any rank fails.
void say_once_per_job(std::string_view text);

}  // namespace tracefold
