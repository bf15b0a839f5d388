#include "runtime/metering/metric_names.hpp"

#include "model/support/text.hpp"

namespace tracefold {

std::string translate_rusage(const ScorepVariables& variables) {
  std::vector<std::string> words;
  const auto add = [&](std::string_view variable, std::string_view suffix) {
    for (const std::string& names : variables.list(variable, "SCOREP_METRIC_RUSAGE_SEP")) {
      for (const std::string& name : split_list(names, ':'))
        words.push_back(std::string{kRusagePrefix}.append(name).append(suffix));
    }
  };
  add("SCOREP_METRIC_RUSAGE", "");
  add("SCOREP_METRIC_RUSAGE_PER_PROCESS", kPerProcessSuffix);
  return joined(words, ",");
}

/// A process's count is the sum of its threads'.
std::string translate_perf(const ScorepVariables& variables) {
  std::vector<std::string> names = variables.list("SCOREP_METRIC_PERF", "SCOREP_METRIC_PERF_SEP");
  for (const std::string& name : variables.list("SCOREP_METRIC_PERF_PER_PROCESS", "SCOREP_METRIC_PERF_SEP"))
    names.push_back(name);
  return joined(names, ",");
}

/// The events stay in their variables, since they may have commas in them.
std::string translate_plugins(const ScorepVariables& variables) {
  std::vector<std::string> names = variables.list("SCOREP_METRIC_PLUGINS", "SCOREP_METRIC_PLUGINS_SEP");
  for (std::string& name : names) name.insert(0, kPluginPrefix);
  return joined(names, ",");
}

}  // namespace tracefold
