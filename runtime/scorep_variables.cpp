#include "runtime/scorep_variables.hpp"

#include <algorithm>
#include <array>

#include "model/support/error.hpp"
#include "model/support/numbers.hpp"
#include "model/support/text.hpp"
#include "runtime/metering/metric_names.hpp"

namespace tracefold {
namespace {

std::string translate_mode(const ScorepVariables& variables) {
  const std::optional<bool> profiles = variables.flag("SCOREP_ENABLE_PROFILING");
  const std::optional<bool> traces = variables.flag("SCOREP_ENABLE_TRACING");
  if (!profiles && !traces) return "";
  if (profiles.value_or(true)) return traces.value_or(false) ? "profile,trace" : "profile";
  return traces.value_or(false) ? "trace" : "off";
}

std::string translate_directory(const ScorepVariables& variables) {
  return variables.text("SCOREP_EXPERIMENT_DIRECTORY");
}

std::string translate_filter(const ScorepVariables& variables) {
  const std::string path = variables.text("SCOREP_FILTERING_FILE");
  return lower_case(path) == "none" ? "./" + path : path;
}

/// A process's count is the sum of its threads', so both lists become one.
std::string counters_named_by(const ScorepVariables& variables, const std::string& name) {
  std::vector<std::string> counters = variables.list(name, name + "_SEP");
  for (const std::string& counter : variables.list(name + "_PER_PROCESS", name + "_SEP"))
    counters.push_back(counter);
  return joined(counters, ",");
}

std::string translate_papi(const ScorepVariables& variables) {
  return counters_named_by(variables, "SCOREP_METRIC_PAPI");
}

std::string translate_perf(const ScorepVariables& variables) {
  return counters_named_by(variables, "SCOREP_METRIC_PERF");
}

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

/// The events stay in their variables, since they may have commas in them.
std::string translate_plugins(const ScorepVariables& variables) {
  std::vector<std::string> names = variables.list("SCOREP_METRIC_PLUGINS", "SCOREP_METRIC_PLUGINS_SEP");
  for (std::string& name : names) name.insert(0, kPluginPrefix);
  return joined(names, ",");
}

std::string translate_io(const ScorepVariables& variables) {
  const std::optional<bool> records = variables.flag("SCOREP_IO_POSIX");
  if (!records) return "";
  return *records ? "on" : "off";
}

/// `source` is event[@period]. The timer counts microseconds. All sampling here goes by time, so any other
/// event is taken for the cycles of a usual processor.
std::uint64_t samples_per_second_of(const std::string& source) {
  constexpr std::uint64_t kMicrosecondsPerSecond = 1'000'000;
  constexpr std::uint64_t kCyclesPerSecond = 3'000'000'000;
  constexpr std::uint64_t kMostPerSecond = 10'000;
  const std::size_t at = source.rfind('@');
  const bool is_timer = lower_case(trimmed(source.substr(0, at))) == "timer";
  std::uint64_t period = is_timer ? 10'000 : 10'000'000;
  if (at != std::string::npos) {
    period = whole_number_in<std::uint64_t>(trimmed(std::string_view{source}.substr(at + 1))).value_or(0);
    if (period == 0) {
      throw Error{"SCOREP_SAMPLING_EVENTS has '" + source +
                  "', which is not valid; use EVENT or EVENT@PERIOD, as in timer@10000"};
    }
  }
  const std::uint64_t per_second = is_timer ? kMicrosecondsPerSecond : kCyclesPerSecond;
  return std::clamp<std::uint64_t>((per_second + period / 2) / period, 1, kMostPerSecond);
}

std::string translate_sampling(const ScorepVariables& variables) {
  const std::optional<bool> unwinds = variables.flag("SCOREP_ENABLE_UNWINDING");
  if (!variables.values.contains("SCOREP_SAMPLING_EVENTS"))
    return unwinds.value_or(false) ? std::to_string(samples_per_second_of("timer")) : "";
  const std::vector<std::string> sources = variables.list("SCOREP_SAMPLING_EVENTS", "SCOREP_SAMPLING_SEP");
  if (sources.empty() || !unwinds.value_or(true)) return "off";
  return std::to_string(samples_per_second_of(sources.front()));
}

constexpr auto kAliases = std::to_array<ScorepAlias>({
    {"TRACEFOLD_MODE", "SCOREP_ENABLE_PROFILING SCOREP_ENABLE_TRACING", translate_mode},
    {"TRACEFOLD_DIR", "SCOREP_EXPERIMENT_DIRECTORY SCOREP_OVERWRITE_EXPERIMENT_DIRECTORY",
     translate_directory},
    {"TRACEFOLD_FILTER", "SCOREP_FILTERING_FILE", translate_filter},
    {"TRACEFOLD_METRICS", "SCOREP_METRIC_PAPI SCOREP_METRIC_PAPI_PER_PROCESS SCOREP_METRIC_PAPI_SEP",
     translate_papi},
    {"TRACEFOLD_METRICS", "SCOREP_METRIC_PERF SCOREP_METRIC_PERF_PER_PROCESS SCOREP_METRIC_PERF_SEP",
     translate_perf},
    {"TRACEFOLD_METRICS", "SCOREP_METRIC_RUSAGE SCOREP_METRIC_RUSAGE_PER_PROCESS SCOREP_METRIC_RUSAGE_SEP",
     translate_rusage},
    {"TRACEFOLD_METRICS", "SCOREP_METRIC_PLUGINS SCOREP_METRIC_PLUGINS_SEP SCOREP_METRIC_*",
     translate_plugins},
    {"TRACEFOLD_IO", "SCOREP_IO_POSIX", translate_io},
    {"TRACEFOLD_SAMPLING", "SCOREP_ENABLE_UNWINDING SCOREP_SAMPLING_EVENTS SCOREP_SAMPLING_SEP",
     translate_sampling},
});

}  // namespace

std::string ScorepVariables::text(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? "" : std::string{trimmed(found->second)};
}

std::optional<bool> ScorepVariables::flag(std::string_view name) const {
  const std::string word = lower_case(text(name));
  if (word.empty()) return std::nullopt;
  const std::string_view digits = std::string_view{word}.substr(word[0] == '-' || word[0] == '+' ? 1 : 0);
  const bool is_nonzero = digits.find_first_not_of("0123456789") == std::string_view::npos &&
                          digits.find_first_not_of('0') != std::string_view::npos;
  return word == "true" || word == "yes" || word == "on" || is_nonzero;
}

std::vector<std::string> ScorepVariables::list(std::string_view name, std::string_view separators) const {
  const auto given = values.find(separators);
  const std::string marks = given == values.end() || given->second.empty() ? "," : given->second;
  std::string all = text(name);
  std::ranges::replace_if(
      all, [&marks](char letter) { return marks.find(letter) != std::string::npos; }, '\0');
  return split_list(all, '\0');
}

bool ScorepAlias::reads(std::string_view variable) const {
  return std::ranges::any_of(split_list(variables, ' '), [variable](std::string_view word) {
    return word.ends_with('*') ? variable.starts_with(word.substr(0, word.size() - 1)) : variable == word;
  });
}

std::span<const ScorepAlias> scorep_aliases() { return kAliases; }

}  // namespace tracefold
