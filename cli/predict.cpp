#include "cli/command.hpp"

namespace tracefold::cli {

Command predict_command() { return {.name = "predict"}; }

}  // namespace tracefold::cli
