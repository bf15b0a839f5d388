#include "cli/command.hpp"

namespace tracefold::cli {

Command scaling_command() { return {.name = "scaling"}; }

}  // namespace tracefold::cli
