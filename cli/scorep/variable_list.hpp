// What `tracefold config` says about the SCOREP_* variables.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "runtime/settings.hpp"

namespace tracefold::cli {

struct ListedVariable {
  std::string name;
  std::optional<std::string> value;
  std::string setting;         ///< The one that it stands in for. Empty if it has no effect.
  bool is_overridden = false;  ///< Whether both it and that setting are given.
};

/// Those that are honoured, those of Score-P's that are not, and any other that is set. By name.
std::vector<ListedVariable> list_scorep_variables(const Settings& settings);

void print_scorep_variables(std::ostream& out, const Settings& settings);

}  // namespace tracefold::cli
