#include "cli/command.hpp"

namespace tracefold::cli {

Command compare_command() { return {.name = "compare"}; }

}  // namespace tracefold::cli
