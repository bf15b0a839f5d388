#include <unistd.h>

#include <iostream>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "format/json_output.hpp"
#include "model/text.hpp"
#include "model/version.hpp"
#include "runtime/messages.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli {
namespace {

std::vector<std::string> built_adapters() {
  std::vector<std::string> names = built_mpi_libraries();
  if (has_adapter("papi")) names.emplace_back("papi");
  names.insert(names.end(), {"compiler", "user"});
  return names;
}

void print_text(const Settings& settings) {
  for (const SettingDescription& setting : setting_descriptions()) {
    std::cout << setting.name << '=' << printable(settings.as_given.at(std::string{setting.name})) << "\n    "
              << setting.help << "\n    Values: " << setting.accepted
              << ". Default: " << (setting.fallback.empty() ? "unset" : setting.fallback) << ".\n";
  }
  std::cout << "\nAdapters built: " << joined(built_adapters(), ", ") << '\n';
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
  write_object(std::cout,
               {{"version", kTracefoldVersion}, {"settings", described}, {"adapters", built_adapters()}});
}

int config(const Arguments& arguments) {
  const Settings settings = load_settings(environ);
  for (const std::string& warning : settings.warnings) say("warning: " + warning);
  (arguments.has("--json") ? print_json : print_text)(settings);
  return 0;
}

}  // namespace

Command config_command() {
  return {"config",
          "List every setting with its value, and the adapters that were built",
          "It checks the environment as a recorded program would.",
          {json_flag()},
          config};
}

}  // namespace tracefold::cli
