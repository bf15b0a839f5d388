// Starting other programs, never through a shell.
#pragma once

#include <string>
#include <vector>

namespace tracefold::cli {

/// Replaces this process, searching PATH. Throws if that fails.
[[noreturn]] void become(const std::vector<std::string>& command);

/// What the command prints on stdout. Throws if it cannot be started.
std::string output_of(const std::vector<std::string>& command);

/// All that can still be read from a descriptor. `name` is for the error.
std::string rest_of(int descriptor, const std::string& name);

}  // namespace tracefold::cli
