#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <iostream>

#include "cli/command_table.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "model/version.hpp"

namespace tracefold::cli {
namespace {

constexpr const char* kCompileHelp = R"(Compiling:
  tracefold COMPILER ARGUMENTS...   Compile and link with function hooks: mpicc, mpicxx, mpif90, gcc, clang, ...
  tracefold-COMPILER ARGUMENTS...   The same as one word, for CC= and the like
  tracefold OPTION... COMPILER ...  With --user for Score-P's macros, --instrument-filter=FILE, --nocompiler
                                    for no function hooks, or --dry-run

TRACEFOLD_* variables choose what a program records; 'tracefold config' lists them.
'tracefold COMMAND --help' describes a command.)";

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of CLI11's own pointers
void describe(CLI::App& app, const Command& command, Arguments& arguments) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary)->footer(command.details);
  if (!command.rest.empty())
    parser->add_option("PROGRAM", arguments.rest, command.rest)->required()->type_name("");
  for (const Option& option : command.options) {
    const auto store = [&arguments, name = option.name](const std::string& value) {
      arguments.given[name] = value;
    };
    if (option.name.starts_with("-") && option.value.empty()) {
      parser->add_flag_callback(
          option.name, [store] { store(""); }, option.help);
    } else if (option.repeats) {
      parser->add_option(option.name, arguments.repeated[option.name], option.help)
          ->type_name(option.value)
          ->required(option.value.empty())
          ->allow_extra_args(option.value.empty());
    } else {
      parser->add_option_function<std::string>(option.name, store, option.help)
          ->type_name(option.value)
          ->required(option.value.empty());
    }
  }
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace

const std::string& Arguments::required(const std::string& name, const std::string& meaning) const {
  if (!has(name) || text(name).empty())
    throw Error{name.substr(0, name.find(',')) + " is required: " + meaning};
  return text(name);
}

std::optional<std::size_t> Arguments::count(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const std::string_view digits = trimmed(text(name));
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end())
    throw Error{name + " '" + text(name) + "' is not valid; use a whole number, 0 or more"};
  return value;
}

int run_command_line(const std::vector<Command>& commands, std::vector<std::string> words) {
  if (words.empty()) throw Error{"no command was given; 'tracefold --help' lists them"};
  if (words.front() == "help")
    words =
        words.size() > 1 ? std::vector<std::string>{words[1], "--help"} : std::vector<std::string>{"--help"};
  Arguments arguments;
  const auto command = std::ranges::find(commands, words.front(), &Command::name);
  if (command == commands.end() && !words.front().starts_with("-")) {
    if (words.front().find('/') != std::string::npos) {
      throw Error{"'" + words.front() +
                  "' is not a known compiler; to record a program, use 'tracefold run " + words.front() +
                  "'"};
    }
    std::vector<std::string> names;
    std::ranges::transform(commands, std::back_inserter(names), &Command::name);
    throw Error{"'" + words.front() + "' is neither a command nor a known compiler; did you mean '" +
                nearest_word(words.front(), names) + "'?"};
  }
  if (command != commands.end() && !command->rest.empty() && words.size() > 1 &&
      (words[1] == "--" || !words[1].starts_with("-"))) {
    arguments.rest.assign(words.begin() + (words[1] == "--" ? 2 : 1), words.end());
    return command->run(arguments);
  }

  CLI::App app{kProgramSummary, "tracefold"};
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);  // It would break up tables and examples.
#endif
  app.set_version_flag("--version", "tracefold " + std::string{kTracefoldVersion});
  for (const Command& each : commands) describe(app, each, arguments);
  app.footer(kCompileHelp)->require_subcommand(0, 1);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error{error.what() + std::string{"; see 'tracefold "} +
                (command == commands.end() ? "" : command->name + " ") + "--help'"};
  }
  if (command == commands.end()) throw Error{"the command must come first; 'tracefold --help' lists them"};
  try {
    return command->run(arguments);
  } catch (const std::bad_alloc&) {
    throw Error{(arguments.has("RUN") ? arguments.text("RUN") + ": " : "") + "there is not enough memory"};
  }
}

}  // namespace tracefold::cli
