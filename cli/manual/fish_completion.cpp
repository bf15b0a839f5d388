#include "cli/manual/completions.hpp"
#include "cli/manual/terms.hpp"
#include "model/text.hpp"

namespace tracefold::cli::manual {
namespace {

constexpr const char* kFishHead = R"sh(# Completion for tracefold.
function __tracefold_is
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]
end
)sh";

std::string fish_word(const std::string& text) {
  return "'" + with_replaced(with_replaced(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_rule(const std::string& condition, const std::string& rest) {
  return "complete -c tracefold -n " + fish_word(condition) + " " + rest + "\n";
}

std::string fish_rules(const std::string& condition, const std::vector<Term>& terms) {
  std::string rules;
  for (const Term& term : terms) {
    if (term.names.empty()) continue;
    std::string rule;
    for (const std::string& name : term.names)
      rule += name.starts_with("--") ? "-l " + name.substr(2) + " " : "-s " + name.substr(1) + " ";
    if (!term.value.empty()) rule += term.offer == Offer::Files ? "-r -F " : "-x ";
    if (term.offer == Offer::Choices) rule += "-a " + fish_word(joined(term.choices, " ")) + " ";
    if (term.offer == Offer::Folders) rule += "-a '(__fish_complete_directories)' ";
    rules += fish_rule(condition, rule + "-d " + fish_word(term.help));
  }
  return rules;
}

}  // namespace

std::string fish_completion(const std::vector<Command>& commands, const std::vector<std::string>& compilers) {
  const std::string is_first = "__fish_use_subcommand";
  std::string script =
      kFishHead + fish_rules(is_first, program_terms()) +
      fish_rule(is_first, "-f -a " + fish_word(joined(compilers, " ")) + " -d 'Compile with hooks'");
  for (const Command& command : commands) {
    const std::string is_chosen = "__tracefold_is " + command.name;
    script += fish_rule(is_first + "; or __tracefold_is help",
                        "-f -a " + command.name + " -d " + fish_word(command.summary));
    script += command.rest.empty()
                  ? fish_rules(is_chosen, terms_of(command))
                  : fish_rule(is_chosen, "-x -a '(__fish_complete_subcommand --fcs-skip=2)'");
  }
  return script;
}

}  // namespace tracefold::cli::manual
