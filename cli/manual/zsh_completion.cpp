#include "cli/manual/completions.hpp"
#include "cli/manual/terms.hpp"
#include "model/text.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli::manual {
namespace {

constexpr const char* kZshScript = R"sh(#compdef tracefold@CONTEXTS@

case $service in
@SETTINGS@esac

local curcontext=$curcontext state state_descr line status_=1
local -A opt_args
local -a subcommands=(@COMMANDS@)
local -a compilers=(@COMPILERS@)

_arguments -C -A '-*'@OPTIONS@ '1: :->first' '*:: :->rest' && status_=0
case $state in
  first)
    _describe -t commands command subcommands && status_=0
    _wanted compilers expl compiler compadd -a compilers && status_=0
    ;;
  rest)
    case $words[1] in
@CASES@      help) _describe -t commands command subcommands ;;
      *) _normal ;;
    esac && status_=0
    ;;
esac
return status_
)sh";

std::string zsh_word(const std::string& text) { return "'" + with_replaced(text, "'", R"('\'')") + "'"; }

/// For the specifications of _arguments, in which these letters part the fields.
std::string zsh_field(std::string text) {
  for (const char letter : {'\\', '[', ']', ':'})
    text = with_replaced(text, std::string{letter}, std::string{'\\', letter});
  return text;
}

std::string zsh_value(const Term& term) {
  const std::string head = ":" + zsh_field(term.value) + ":";
  if (term.offer == Offer::Choices) return head + "(" + joined(term.choices, " ") + ")";
  if (term.offer == Offer::Nothing) return head + " ";
  return head + (term.offer == Offer::Files ? "_files" : "_files -/");
}

/// `glue` is "=" if a long option's value may also be the next word, and "=-" if not.
std::string zsh_specifications(const std::vector<Term>& terms, const std::string& glue) {
  std::string text;
  const auto add = [&text](const std::string& specification) {
    text += " \\\n        " + zsh_word(specification);
  };
  for (const Term& term : terms) {
    if (term.names.empty()) add((term.repeats ? "*" : "") + zsh_value(term));
    for (const std::string& name : term.names) {
      std::string specification = (term.repeats ? "*" : "(" + joined(term.names, " ") + ")") + name;
      if (!term.value.empty()) specification += name.starts_with("--") ? glue : "+";
      specification += "[" + zsh_field(term.help) + "]";
      add(term.value.empty() ? specification : specification + zsh_value(term));
    }
  }
  return text;
}

}  // namespace

std::string zsh_completion(const std::vector<Command>& commands, const std::vector<std::string>& compilers) {
  std::string contexts;
  std::string settings;
  for (const SettingDescription& setting : setting_descriptions()) {
    const std::vector<std::string> choices = choices_in(setting.accepted);
    if (choices.empty()) continue;
    const std::string context = "-value-," + std::string{setting.name} + ",-default-";
    contexts += " " + context;
    settings += "  " + context + ") compset -P '*,'; compadd " + joined(choices, " ") + "; return ;;\n";
  }
  std::string described;
  std::string cases;
  for (const Command& command : commands) {
    described += "\n  " + zsh_word(command.name + ":" + command.summary);
    cases += "      " + command.name + ") ";
    cases += command.rest.empty() ? "_arguments" + zsh_specifications(terms_of(command), "=")
                                  : "shift words; ((CURRENT--)); _normal";
    cases += " ;;\n";
  }
  std::string script = kZshScript;
  for (const auto& [mark, text] :
       {std::pair{"@CONTEXTS@", contexts}, std::pair{"@SETTINGS@", settings},
        std::pair{"@COMMANDS@", described}, std::pair{"@COMPILERS@", joined(compilers, " ")},
        std::pair{"@OPTIONS@", zsh_specifications(program_terms(), "=-")}, std::pair{"@CASES@", cases}})
    script = with_replaced(script, mark, text);
  return script;
}

}  // namespace tracefold::cli::manual
