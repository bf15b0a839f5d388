// What Tracefold says on stderr, and how a job says it only once.
#pragma once

#include <optional>
#include <string_view>

namespace tracefold {

inline constexpr int kBadInputStatus = 2;

/// Writes "tracefold: text" as one line, past the program's own buffers. Says nothing once the program
/// has put something else in the place of the stderr that it had at remember_stderr(): that may be its data.
void say(std::string_view text);
void remember_stderr();

/// This process's rank, if its launcher has put that into the environment.
std::optional<int> launcher_rank();
/// True without a launcher too.
inline bool is_first_launched() { return launcher_rank().value_or(0) == 0; }
/// How many processes an MPI library's own launcher started, or 1.
int launcher_size();

/// For an error that every rank meets before MPI is up: the first rank says it, and the others give it
/// time to, since a launcher kills the job when any rank fails.
void say_once_per_job(std::string_view text);

}  // namespace tracefold
