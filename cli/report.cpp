#include "analysis/report.hpp"

#include <iostream>

#include "cli/command.hpp"

namespace tracefold::cli {
namespace {

constexpr std::size_t kDefaultRows = 40;

int report(const Arguments& arguments) {
  const std::size_t rows = arguments.count("--top").value_or(kDefaultRows);
  const Report result = report_on(arguments.text("RUN"));
  if (arguments.has("--json")) {
    write_json(std::cout, result);
  } else {
    write_text(std::cout, result, rows == 0 ? SIZE_MAX : rows);
  }
  return 0;
}

}  // namespace

Command report_command() {
  return {
      "report",
      "Show where the time went",
      "Works on a profile, a trace or a folded trace. Exclusive time leaves out callees; counters include "
      "them.",
      {run_argument(), json_flag(), {"--top", "N", "Show N regions in the table, or all for 0 (default 40)"}},
      report};
}

}  // namespace tracefold::cli
