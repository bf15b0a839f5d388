#include "cli/manual/completions.hpp"
#include "cli/manual/terms.hpp"
#include "model/text.hpp"

namespace tracefold::cli::manual {
namespace {

constexpr const char* kBashScript = R"sh(# Completion for tracefold. It needs no other package.
_tracefold() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
  local options='' offer=files choices=''
  # Bash parts --to=cube into three words.
  if [[ $word == = ]]; then word=''; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if ((COMP_CWORD == 1)) || [[ $command == -* && $before == -* ]]; then command=''; fi
  case $command in
@CASES@  esac
  COMPREPLY=()
  if [[ $word == -* && -n $options ]]; then offer=choices choices=$options; fi
  case $offer in
    choices) mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word") ;;
    # The shell's own completion of names knows best how to quote them.
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    programs) if [[ $word == */* ]]; then compopt -o default; else mapfile -t COMPREPLY < <(compgen -c -- "$word"); fi ;;
  esac
}
complete -F _tracefold tracefold
)sh";

std::string bash_offer(Offer offer, const std::vector<std::string>& choices) {
  if (offer == Offer::Choices) return "offer=choices choices='" + joined(choices, " ") + "'";
  if (offer == Offer::Nothing) return "offer=nothing";
  return offer == Offer::Files ? "offer=files" : "offer=folders";
}

/// `otherwise` makes the offer where no option awaits its value, unless there is a positional argument.
std::string bash_case(const std::string& pattern, const std::vector<Term>& terms, std::string otherwise) {
  std::vector<std::string> names;
  std::string values;
  for (const Term& term : terms) {
    names.insert(names.end(), term.names.begin(), term.names.end());
    if (term.names.empty()) {
      otherwise = bash_offer(term.offer, {});
    } else if (!term.value.empty()) {
      values +=
          "        " + joined(term.names, " | ") + ") " + bash_offer(term.offer, term.choices) + " ;;\n";
    }
  }
  return "    " + pattern + ")\n      options='" + joined(names, " ") + "'\n      case $before in\n" +
         values + "        *) " + otherwise + " ;;\n      esac\n      ;;\n";
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands, const std::vector<std::string>& compilers) {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : commands) {
    names.push_back(command.name);
    cases +=
        command.rest.empty()
            ? bash_case(command.name, terms_of(command), bash_offer(Offer::Nothing, {}))
            : "    " + command.name + ") if ((COMP_CWORD == 2)); then offer=programs options=--help; fi ;;\n";
  }
  cases += "    help) " + bash_offer(Offer::Choices, names) + " ;;\n";
  names.emplace_back("help");
  names.insert(names.end(), compilers.begin(), compilers.end());
  cases += bash_case("''", program_terms(), bash_offer(Offer::Choices, names));
  return with_replaced(kBashScript, "@CASES@", cases);
}

}  // namespace tracefold::cli::manual
