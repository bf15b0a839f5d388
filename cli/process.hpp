// Starting other programs, never through a shell.
#pragma once

#include <string>
#include <vector>

namespace tracefold::cli {

/// Replaces this process, searching PATH. Throws if that fails.
[[noreturn]] void become(const std::vector<std::string>& command);

/// What the command prints on stdout. Throws if it cannot be started.
std::string output_of(const std::vector<std::string>& command);

}  // namespace tracefold::cli
