#include "cli/command.hpp"

namespace tracefold::cli {

Command calibrate_command() { return {.name = "calibrate"}; }

}  // namespace tracefold::cli
