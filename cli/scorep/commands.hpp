// What this program does when it is started under the name of one of Score-P's commands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracefold::cli {

/// Has the links with those names. It is on nobody's PATH unless they put it there.
inline constexpr std::string_view kScorepCommandFolder = "lib/tracefold/scorep/bin";

constexpr bool is_scorep_command(std::string_view name) {
  return name == "scorep" || name.starts_with("scorep-");
}

/// Returns the arguments of the Tracefold command that does the job, or none if it is done.
std::vector<std::string> run_as_scorep_command(const std::string& name, std::vector<std::string> arguments);

}  // namespace tracefold::cli
