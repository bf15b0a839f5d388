#include <unistd.h>

#include <array>
#include <iostream>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/scorep/commands.hpp"
#include "cli/scorep/variable_list.hpp"
#include "format/json_output.hpp"
#include "model/support/text.hpp"
#include "model/version.hpp"
#include "mpi_calls/count.hpp"
#include "runtime/messages.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli {
namespace {

struct CallLevel {
  std::string_view call;
  std::string_view level;
};

#define TRACEFOLD_MPI_CALL(index, name, meaning, role, level) {#name, #level},
constexpr std::array<CallLevel, mpi::kCallCount> kCalls{{
#include "mpi_calls/all.inc"
}};
#undef TRACEFOLD_MPI_CALL

void print_calls() {
  constexpr std::size_t kLineWidth = 100;
  for (const auto& [level, help] :
       {std::pair{"full",
                  "time, and what the call does: peers, bytes, requests, communicators, windows, files"},
        std::pair{"timed", "time and visits"},
        std::pair{"optional", "time and visits if TRACEFOLD_MPI_WTIME is on"}}) {
    std::cout << "\nMPI calls at the level '" << level << "' (" << help << "):";
    std::size_t column = kLineWidth;
    for (const CallLevel& each : kCalls) {
      if (lower_case(each.level) != level) continue;
      if (column + each.call.size() >= kLineWidth) column = 0;
      std::cout << (column == 0 ? "\n    " : " ") << each.call;
      column += each.call.size() + 1;
    }
    std::cout << '\n';
  }
}

std::vector<std::string> built_adapters() {
  std::vector<std::string> names = built_mpi_libraries();
  if (has_adapter("papi")) names.emplace_back("papi");
  if (!python_packages().empty()) names.emplace_back("python");
  names.insert(names.end(), {"compiler", "user", "openmp", "pthread", "io", "os", "perf", "metrics"});
#ifdef __x86_64__
  names.emplace_back("sampling");
#endif
  return names;
}

void print_text(const Settings& settings) {
  for (const SettingDescription& setting : setting_descriptions()) {
    std::cout << setting.name << '=' << printable(settings.as_given.at(std::string{setting.name})) << "\n    "
              << setting.help << "\n    Values: " << setting.accepted
              << ". Default: " << (setting.fallback.empty() ? "unset" : setting.fallback) << ".\n";
    if (const auto source = settings.taken_from.find(setting.name); source != settings.taken_from.end())
      std::cout << "    Taken from " << printable(source->second) << ".\n";
  }
  print_scorep_variables(std::cout, settings);
  std::cout << "\nFor scorep, scorep-mpicc and the like, put on PATH: "
            << printable(installed(kScorepCommandFolder).string()) << '\n';
  print_calls();
  std::cout << "\nAdapters built: " << joined(built_adapters(), ", ") << '\n';
  std::cout << "For PYTHONPATH: " << printable(installed(kPythonFolder).string()) << '\n';
  const std::vector<LeftOutPart> left_out = left_out_parts();
  if (left_out.empty()) std::cout << "Left out: nothing\n";
  for (const LeftOutPart& part : left_out)
    std::cout << "Left out: " << part.name << ", since " << part.reason << ".\n    Missing: " << part.missing
              << ".\n";
}

void print_json(const Settings& settings) {
  Json described = Json::object();
  for (const SettingDescription& setting : setting_descriptions()) {
    const std::string name{setting.name};
    described[name] = {{"value", settings.as_given.at(name)},
                       {"default", setting.fallback},
                       {"values", setting.accepted},
                       {"help", setting.help}};
  }
  Json scorep = Json::object();
  for (const ListedVariable& variable : list_scorep_variables(settings)) {
    scorep[valid_utf8(variable.name)] = {
        {"value", variable.value ? Json(*variable.value) : Json{}},
        {"setting", variable.setting.empty() ? Json{} : Json(variable.setting)},
        {"overridden", variable.is_overridden}};
  }
  Json calls = Json::object();
  for (const CallLevel& each : kCalls) calls[std::string{each.call}] = lower_case(each.level);
  Json left_out = Json::array();
  for (const LeftOutPart& part : left_out_parts())
    left_out.push_back({{"name", part.name}, {"reason", part.reason}, {"missing", part.missing}});
  write_object(std::cout, {{"version", kTracefoldVersion},
                           {"settings", described},
                           {"scorep_variables", scorep},
                           {"scorep_commands", installed(kScorepCommandFolder).string()},
                           {"adapters", built_adapters()},
                           {"left_out", left_out},
                           {"python_path", installed(kPythonFolder).string()},
                           {"mpi_calls", calls}});
}

int config(const Arguments& arguments) {
  const Settings settings = load_settings(environ);
  load_filter(settings);
  for (const std::string& warning : settings.warnings) say("warning: " + warning);
  (arguments.has("--json") ? print_json : print_text)(settings);
  return 0;
}

}  // namespace

Command config_command() {
  return {"config",
          "List every setting with its value, what is recorded of each MPI call, and what was built",
          "It checks the environment as a recorded program would.",
          {json_flag()},
          config};
}

}  // namespace tracefold::cli
