#include <iostream>

#include "analysis/events/open_trace.hpp"
#include "analysis/files/inventory.hpp"
#include "cli/command.hpp"

namespace tracefold::cli {
namespace {

int info(const Arguments& arguments) {
  Inventory inventory = inventory_of(arguments.text("RUN"));
  if (arguments.has("--messages"))
    inventory.messages = match_messages(*open_trace_with_timestamps(arguments.text("RUN")).events).counts;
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
          {run_argument(),
           json_flag(),
           {"--messages", "",
            "Match sends with receives, and count those that the clocks put in the wrong order"}},
          info};
}

}  // namespace tracefold::cli
