#pragma once

#include "cli/command.hpp"
#include "model/team.hpp"

namespace tracefold::cli {

/// Collective. What is wrong from the start is said once, and gives a status. What goes wrong later is thrown
/// by one process, which must then end the others.
int analyze_together(Team& team, const Arguments& arguments);

}  // namespace tracefold::cli
