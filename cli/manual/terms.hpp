// What the man pages and the completions read out of the tables of commands and settings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace tracefold::cli::manual {

/// What a shell should offer for a value.
enum class Offer : std::uint8_t { Nothing, Choices, Files, Folders };

struct Term {
  std::vector<std::string> names;  ///< Such as "-o" and "--output"; none for a positional argument.
  std::string value;               ///< Its placeholder; empty for a flag.
  std::string help;
  bool repeats = false;
  Offer offer = Offer::Nothing;
  std::vector<std::string> choices;
};

std::vector<Term> terms_of(const std::vector<Option>& options);
/// With --help.
std::vector<Term> terms_of(const Command& command);
/// What may come first on the command line, besides a command or a compiler.
std::vector<Term> program_terms();

/// The words of a list such as "otf2, cube or perfetto" in a text that describes a value.
std::vector<std::string> choices_in(std::string_view text);

/// Every `from` in `text` replaced.
std::string with_replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace tracefold::cli::manual
