#include "runtime/settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <set>

#include "model/support/error.hpp"
#include "model/support/numbers.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

constexpr std::string_view kPrefix = "TRACEFOLD_";

bool parse_modes(std::string_view value, Settings& settings) {
  const std::vector<std::string> words = split_list(lower_case(value));
  if (words == std::vector<std::string>{"off"}) return true;
  for (const std::string& word : words) {
    if (word != "profile" && word != "trace" && word != "folded") return false;
    settings.modes.profile |= word == "profile";
    settings.modes.trace |= word == "trace";
    settings.modes.folded |= word == "folded";
  }
  return !words.empty();
}

bool parse_directory(std::string_view value, Settings& settings) {
  settings.directory = value;
  return true;
}

bool parse_scratch(std::string_view value, Settings& settings) {
  std::error_code ignored;
  if (!value.empty()) settings.scratch = std::filesystem::absolute(value, ignored);
  return true;
}

bool parse_timing(std::string_view value, Settings& settings) {
  const std::string word = lower_case(value);
  settings.timing = {word != "histogram", 0};
  if (word == "histogram" || word == "exact") return true;
  double number = 0;
  const auto [rest, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  const std::map<std::string_view, double> units{
      {"ns", 1}, {"us", 1e3}, {"\xc2\xb5s", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(trimmed(rest));
  if (error != std::errc{} || unit == units.end()) return false;
  const double bound = number * unit->second * (1 + 1e-12);
  if (!(bound >= 1 && bound < 1e15)) return false;
  settings.timing.bound = static_cast<Nanoseconds>(bound);
  return true;
}

bool parse_folding_memory(std::string_view value, Settings& settings) {
  const std::string word = lower_case(value);
  std::size_t number = 0;
  const auto [rest, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  const std::map<std::string_view, unsigned> shifts{{"m", 20}, {"mb", 20}, {"mib", 20},
                                                    {"g", 30}, {"gb", 30}, {"gib", 30}};
  const auto shift = shifts.find(trimmed(rest));
  if (error != std::errc{} || shift == shifts.end() || number == 0 || number > UINT32_MAX) return false;
  settings.folding_memory = number << shift->second;
  return true;
}

bool parse_threads(std::string_view value, Settings& settings) {
  if (lower_case(value) == "off") return true;
  const std::vector<std::string> words = split_list(lower_case(value));
  for (const std::string& word : words) {
    if (word != "openmp" && word != "pthread" && word != "on") return false;
    settings.records_openmp |= word != "pthread";
    settings.records_pthreads |= word != "openmp";
  }
  return !words.empty();
}

bool parse_metrics(std::string_view value, Settings& settings) {
  if (lower_case(value) == "none") return true;
  for (const std::string& name : split_list(value)) {
    const auto same = [&name](const std::string& known) { return lower_case(known) == lower_case(name); };
    if (std::ranges::none_of(settings.metrics, same)) settings.metrics.push_back(name);
  }
  return settings.metrics.size() <= kMaxValues;
}

template <bool Settings::*kSwitch>
bool parse_switch(std::string_view value, Settings& settings) {
  const std::string word = lower_case(value);
  settings.*kSwitch = word == "on";
  return word == "on" || word == "off";
}

bool parse_filter(std::string_view value, Settings& settings) {
  if (lower_case(value) != "none") settings.filter_path = value;
  return true;
}

bool parse_sampling(std::string_view value, Settings& settings) {
  constexpr unsigned kHighestRate = 10'000;
  if (lower_case(value) == "off") return true;
  settings.samples_per_second = whole_number_in<unsigned>(value).value_or(UINT_MAX);
  return settings.samples_per_second <= kHighestRate;
}

constexpr auto kSettings = std::to_array<SettingDescription>({
    {"TRACEFOLD_MODE", "profile", "profile, trace, folded, a comma list of them, or off",
     "What to write: a CUBE profile, an OTF2 trace, a folded trace.", parse_modes},
    {"TRACEFOLD_DIR", "", "a path",
     "The experiment directory. One that exists is moved aside. If unset: tracefold-PROGRAM-DATE-TIME.",
     parse_directory},
    {"TRACEFOLD_SCRATCH", "", "a path",
     "A directory on each node's own storage for the journal, which is otherwise in the experiment "
     "directory.",
     parse_scratch},
    {"TRACEFOLD_TIMING", "histogram", "histogram, exact, or a bound such as 100ns, 1us or 2ms",
     "What a folded trace keeps of time: statistics, every timestamp, or every timestamp to within the "
     "bound.",
     parse_timing},
    {"TRACEFOLD_FOLDING_MEMORY", "10MiB", "a size such as 16MiB or 1GiB",
     "The most that folding takes for each thread. What does not fit goes to disk, and nothing is lost.",
     parse_folding_memory},
    {"TRACEFOLD_METRICS", "",
     "a comma list of at most 16 PAPI or perf events, fields of getrusage, and plugin::NAME[::METRIC]",
     "Counters to read at every enter and exit.", parse_metrics},
    {"TRACEFOLD_THREADS", "on", "on, off, openmp or pthread",
     "Whether OpenMP's constructs and the program's pthread calls are recorded, or which of the two.",
     parse_threads},
    {"TRACEFOLD_MPI_WTIME", "off", "on or off",
     "Whether MPI_Wtime and MPI_Wtick are recorded. If so, a loop that spins on the clock counts as MPI "
     "time.",
     parse_switch<&Settings::times_mpi_clock>},
    {"TRACEFOLD_THROTTLE", "on", "on or off",
     "Whether compiler-instrumented functions are muted after 10,000 calls that average under 5 "
     "microseconds. So are hot locks that nobody waits for, and small stdio calls.",
     parse_switch<&Settings::throttles>},
    {kFilterVariable, "", "a path, or none",
     "A file in Score-P's grammar that names the functions and user regions to leave out. 'tracefold score' "
     "writes one.",
     parse_filter},
    {"TRACEFOLD_SAMPLING", "off", "samples per second, up to 10000, or off",
     "How often each running thread's call stack is taken, which needs no instrumentation. 200 suits most "
     "runs.",
     parse_sampling},
    {"TRACEFOLD_IO", "on", "on or off", "Whether POSIX and stdio calls on the program's files are recorded.",
     parse_switch<&Settings::records_io>},
    {"TRACEFOLD_OS", "off", "on or off",
     "Whether each region gets its time blocked and preempted, its page faults and its migrations.",
     parse_switch<&Settings::watches_os>},
});

/// `own` has the settings that were given under their own names, which win.
void take_scorep_values(Settings& settings, const std::set<std::string>& own) {
  std::map<std::string, std::vector<std::string>> values;
  std::map<std::string, std::vector<std::string>> sources;
  for (const ScorepAlias& alias : scorep_aliases()) {
    const std::string name{alias.setting};
    if (settings.scorep.values.empty() || own.contains(name)) continue;
    const std::string value = alias.translate(settings.scorep);
    if (value.empty()) continue;
    values[name].push_back(value);
    for (const auto& variable : settings.scorep.values) {
      if (alias.reads(variable.first)) sources[name].push_back(variable.first);
    }
  }
  for (const auto& [name, parts] : values) {
    settings.as_given[name] = joined(parts, ",");
    settings.taken_from[name] = joined(sources[name], ", ");
  }
}

std::string name_in_messages(const Settings& settings, std::string_view setting) {
  const auto source = settings.taken_from.find(setting);
  return source == settings.taken_from.end() ? std::string{setting} : source->second;
}

}  // namespace

std::span<const SettingDescription> setting_descriptions() { return kSettings; }

Settings load_settings(const char* const* environment) {
  Settings settings;
  std::vector<std::string> names;
  for (const SettingDescription& setting : kSettings)
    settings.as_given[names.emplace_back(setting.name)] = setting.fallback;

  std::set<std::string> own;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    const std::string name{entry.substr(0, entry.find('='))};
    if (name.starts_with(ScorepVariables::kPrefix) && name.size() < entry.size())
      settings.scorep.values[name] = entry.substr(name.size() + 1);
    if (!upper_case(name).starts_with(kPrefix) || name.size() == entry.size()) continue;
    const std::string_view value = trimmed(entry.substr(name.size() + 1));
    if (!settings.as_given.contains(name)) {
      settings.warnings.push_back(name + " is not a setting; did you mean " +
                                  nearest_word(upper_case(name), names) + "?");
    } else if (!value.empty()) {
      settings.as_given[name] = value;
      own.insert(name);
    }
  }
  take_scorep_values(settings, own);
  for (const SettingDescription& setting : kSettings) {
    const std::string& value = settings.as_given[std::string{setting.name}];
    if (!setting.parse(value, settings)) {
      throw Error{name_in_messages(settings, setting.name) + "='" + value + "' is not valid; use " +
                  std::string{setting.accepted}};
    }
  }
#ifdef TRACEFOLD_WITHOUT_OTF2
  if (settings.modes.trace) {
    throw Error{name_in_messages(settings, "TRACEFOLD_MODE") +
                " asks for an OTF2 trace, but this Tracefold was built without the OTF2 library; use "
                "TRACEFOLD_MODE=folded, which keeps every timestamp with TRACEFOLD_TIMING=exact"};
  }
#endif
  return settings;
}

Bytes pack_choice(const Settings& settings) {
  ByteWriter out;
  for (const bool flag : {settings.modes.profile, settings.modes.trace, settings.modes.folded,
                          settings.timing.keeps_timestamps})
    out.number(flag ? 1 : 0);
  out.number(settings.timing.bound);
  return out.take();
}

void unpack_choice(ByteSpan bytes, Settings& settings) {
  ByteReader in{bytes};
  for (bool* flag : {&settings.modes.profile, &settings.modes.trace, &settings.modes.folded,
                     &settings.timing.keeps_timestamps})
    *flag = in.number() != 0;
  settings.timing.bound = in.number();
}

std::optional<Filter> load_filter(const Settings& settings, const std::filesystem::path& directory) {
  if (settings.filter_path.empty()) return std::nullopt;
  try {
    return Filter::read(directory / settings.filter_path);
  } catch (const Error& error) {
    throw Error{name_in_messages(settings, kFilterVariable) + ": " + error.what()};
  }
}

}  // namespace tracefold
