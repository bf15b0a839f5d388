// Completion scripts. `compilers` are offered beside the commands.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace tracefold::cli::manual {

std::string bash_completion(const std::vector<Command>& commands, const std::vector<std::string>& compilers);
std::string zsh_completion(const std::vector<Command>& commands, const std::vector<std::string>& compilers);
std::string fish_completion(const std::vector<Command>& commands, const std::vector<std::string>& compilers);

}  // namespace tracefold::cli::manual
