// Man pages, in roff.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace tracefold::cli::manual {

/// tracefold(1). `date` is as 2026-12-31.
std::string program_page(const std::vector<Command>& commands, const std::string& date);
/// tracefold-NAME(1)
std::string command_page(const Command& command, const std::string& date);
/// tracefold-compile(1), which each tracefold-COMPILER shares.
std::string compile_page(const std::string& date);
/// tracefold-settings(7)
std::string settings_page(const std::string& date);

}  // namespace tracefold::cli::manual
