#include <iostream>

#include "analysis/inventory.hpp"
#include "cli/command.hpp"

namespace tracefold::cli {
namespace {

int info(const Arguments& arguments) {
  const Inventory inventory = inventory_of(arguments.text("RUN"));
  if (arguments.has("--json")) {
    write_json(std::cout, inventory);
  } else {
    write_text(std::cout, inventory);
  }
  return 0;
}

}  // namespace

Command info_command() {
  return {"info",
          "Show what a file holds, and where its bytes go",
          "In a directory, it describes the folded trace if there is one, else the trace, else the profile.",
          {run_argument(), json_flag()},
          info};
}

}  // namespace tracefold::cli
