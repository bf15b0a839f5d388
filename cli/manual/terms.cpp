#include "cli/manual/terms.hpp"

#include <algorithm>
#include <cctype>

#include "cli/command_table.hpp"
#include "model/support/text.hpp"

namespace tracefold::cli::manual {
namespace {

bool is_keyword(const std::string& word) {
  return !word.empty() && std::islower(static_cast<unsigned char>(word.front())) != 0 &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
}

std::string without_asides(std::string_view text) {
  std::string plain;
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(') ++depth;
    if (depth == 0) plain += letter;
    if (letter == ')' && depth > 0) --depth;
  }
  return plain;
}

Offer offer_for(const std::string& placeholder) {
  const auto has = [&](const char* part) { return placeholder.find(part) != std::string::npos; };
  if (has("DIR")) return Offer::Folders;
  return has("FILE") || has("FILTER") || has("OUT") || has("RUN") || has("MACHINE") || has("PATH") || has(".")
             ? Offer::Files
             : Offer::Nothing;
}

Term term_of(const Option& option) {
  Term term{.value = option.value, .help = option.help, .repeats = option.repeats};
  if (!option.name.starts_with('-')) {
    term.value = option.name;
    term.offer = offer_for(term.value) == Offer::Folders ? Offer::Folders : Offer::Files;
    return term;
  }
  term.names = split_list(option.name);
  term.offer = offer_for(term.value);
  if (!term.value.empty() && term.offer == Offer::Nothing) term.choices = choices_in(option.help);
  if (!term.choices.empty()) term.offer = Offer::Choices;
  return term;
}

Option help_flag() { return {"-h,--help", "", "Describe the usage"}; }

}  // namespace

std::vector<Term> terms_of(const std::vector<Option>& options) {
  std::vector<Term> terms(options.size());
  std::ranges::transform(options, terms.begin(), term_of);
  return terms;
}

std::vector<Term> terms_of(const Command& command) {
  std::vector<Term> terms = terms_of(command.options);
  terms.push_back(term_of(help_flag()));
  return terms;
}

std::vector<Term> program_terms() {
  std::vector<Option> options = compile_options();
  options.push_back(help_flag());
  options.push_back({"--version", "", "Print the version"});
  return terms_of(options);
}

std::vector<std::string> choices_in(std::string_view text) {
  std::string list = without_asides(text);
  if (list.find(" or ") == std::string::npos) return {};
  list.erase(0, list.find(':') + 1);
  for (const char* const parting : {" or ", ";", "'s "}) list = with_replaced(list, parting, ",");
  std::vector<std::string> words = split_list(list);
  std::erase_if(words, [](const std::string& word) { return !is_keyword(word) || word == "or"; });
  // One word alone is more likely the end of a sentence.
  if (words.size() < 2) words.clear();
  return words;
}

std::string with_replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace tracefold::cli::manual
