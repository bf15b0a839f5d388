#include "cli/scorep/variable_list.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "model/support/text.hpp"

namespace tracefold::cli {
namespace {

/// Without their prefix. Tracefold needs no memory limit or table size, and records all of MPI.
constexpr std::string_view kIdleVariables =
    "VERBOSE TOTAL_MEMORY PAGE_SIZE FORCE_CFG_FILES SELECTIVE_CONFIG_FILE EXECUTABLE MACHINE_NAME TIMER "
    "PROFILING_BASE_NAME PROFILING_FORMAT PROFILING_MAX_CALLPATH_DEPTH MPI_ENABLE_GROUPS "
    "MPI_MAX_COMMUNICATORS "
    "MPI_MAX_WINDOWS MPI_MAX_EPOCHS MPI_MAX_GROUPS MEMORY_RECORDING MPI_MEMORY_RECORDING TRACING_USE_SION "
    "TRACING_CONVERT_CALLING_CONTEXT_EVENTS TOPOLOGY_PLATFORM TOPOLOGY_PROCESS TOPOLOGY_USER TOPOLOGY_MPI";

constexpr std::string_view kWrapperVariables = "SCOREP_WRAPPER";

std::string setting_behind(const std::string& name) {
  if (name.starts_with(kWrapperVariables)) return "the compiler wrappers";
  const std::span<const ScorepAlias> aliases = scorep_aliases();
  const auto alias =
      std::ranges::find_if(aliases, [&name](const ScorepAlias& each) { return each.reads(name); });
  return alias == aliases.end() ? "" : std::string{alias->setting};
}

}  // namespace

std::vector<ListedVariable> list_scorep_variables(const Settings& settings) {
  std::set<std::string> names;
  for (const ScorepAlias& alias : scorep_aliases()) {
    for (const std::string& name : split_list(alias.variables, ' ')) names.insert(name);
  }
  for (const std::string& name : split_list(kIdleVariables, ' '))
    names.insert(std::string{ScorepVariables::kPrefix} + name);
  for (const auto& given : settings.scorep.values) names.insert(given.first);

  std::vector<ListedVariable> list;
  for (const std::string& name : names) {
    ListedVariable& variable =
        list.emplace_back(ListedVariable{.name = name, .setting = setting_behind(name)});
    const auto given = settings.scorep.values.find(name);
    if (given == settings.scorep.values.end()) continue;
    variable.value = given->second;
    const char* const own = std::getenv(variable.setting.c_str());
    variable.is_overridden = own != nullptr && !trimmed(own).empty();
  }
  return list;
}

void print_scorep_variables(std::ostream& out, const Settings& settings) {
  const std::vector<ListedVariable> list = list_scorep_variables(settings);
  for (const bool is_honoured : {true, false}) {
    out << (is_honoured ? "\nScore-P's variables that are honoured, unless Tracefold's own is set:\n"
                        : "\nScore-P's variables that are accepted and ignored:\n");
    for (const ListedVariable& variable : list) {
      if (variable.setting.empty() == is_honoured) continue;
      out << "    " << printable(variable.name + (variable.value ? "=" + *variable.value : ""));
      if (is_honoured)
        out << (variable.is_overridden ? "  (overridden by " : "  (for ") << variable.setting << ')';
      out << '\n';
    }
  }
}

}  // namespace tracefold::cli
