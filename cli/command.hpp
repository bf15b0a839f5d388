// A command describes its options as data; command_line.cpp turns that into parsing and help.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tracefold::cli {

struct Option {
  std::string name;   ///< "--json", or "RUN" for a required positional argument.
  std::string value;  ///< What follows it, for the help; empty for a flag.
  std::string help;
  bool repeats = false;  ///< Whether it may be given several times.
};

class Arguments {
 public:
  std::map<std::string, std::string> given;
  std::map<std::string, std::vector<std::string>> repeated;
  std::vector<std::string> rest;

  [[nodiscard]] bool has(const std::string& name) const { return given.contains(name); }
  [[nodiscard]] const std::string& text(const std::string& name) const { return given.at(name); }
  /// The values of an option that repeats, in their order.
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const {
    return repeated.contains(name) ? repeated.at(name) : std::vector<std::string>{};
  }
  /// Throws if the option is absent.
  [[nodiscard]] const std::string& required(const std::string& name, const std::string& meaning) const;
  /// Nothing if the option is absent; throws unless it is a whole number of at least 0.
  [[nodiscard]] std::optional<std::size_t> count(const std::string& name) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string details;
  std::vector<Option> options;
  /// Returns the exit status, or throws an Error.
  int (*run)(const Arguments& arguments);
  /// If set, everything after the name is another program's command line, described by this.
  std::string rest;
};

Command run_command();
Command report_command();
Command top_command();
Command score_command();
Command info_command();
Command dump_command();
Command export_command();
Command import_command();
Command replay_command();
Command analyze_command();
Command calibrate_command();
Command predict_command();
Command compare_command();
Command scaling_command();
Command recover_command();
Command config_command();

/// Runs the command that `words` name; they do not include the program's own name.
int run_command_line(const std::vector<Command>& commands, std::vector<std::string> words);

inline const Option& run_argument() {
  static const Option option{"RUN", "", "An experiment directory, or any one of its files"};
  return option;
}

inline const Option& json_flag() {
  static const Option option{"--json", "", "Print one JSON object and nothing else"};
  return option;
}

}  // namespace tracefold::cli
