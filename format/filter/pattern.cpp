#include "format/filter/pattern.hpp"

#include <algorithm>
#include <array>

namespace tracefold {
namespace {

using namespace std::string_view_literals;

struct CharacterClass {
  std::string_view name;
  std::string_view ranges;  ///< Pairs of a first and a last character.
};

constexpr std::array<CharacterClass, 12> kClasses{{{"[:alnum:]", "09AZaz"},
                                                   {"[:alpha:]", "AZaz"},
                                                   {"[:blank:]", "  \t\t"},
                                                   {"[:cntrl:]", "\0\x1f\x7f\x7f"sv},
                                                   {"[:digit:]", "09"},
                                                   {"[:graph:]", "!~"},
                                                   {"[:lower:]", "az"},
                                                   {"[:print:]", " ~"},
                                                   {"[:punct:]", "!/:@[`{~"},
                                                   {"[:space:]", "\t\r  "},
                                                   {"[:upper:]", "AZ"},
                                                   {"[:xdigit:]", "09AFaf"}}};

bool is_between(char first, char last, char letter) {
  const auto code = [](char each) { return static_cast<unsigned char>(each); };
  return code(first) <= code(letter) && code(letter) <= code(last);
}

/// Takes one character, with its backslash if it has one. `pattern` is not empty.
char take_letter(std::string_view& pattern) {
  const std::size_t length = pattern.front() == '\\' && pattern.size() > 1 ? 2 : 1;
  const char letter = pattern[length - 1];
  pattern.remove_prefix(length);
  return letter;
}

/// Takes a class, a range or a character from the inside of a set.
bool take_member(std::string_view& set, char letter) {
  for (const auto& [name, ranges] : kClasses) {
    if (!set.starts_with(name)) continue;
    set.remove_prefix(name.size());
    for (std::size_t i = 0; i < ranges.size(); i += 2) {
      if (is_between(ranges[i], ranges[i + 1], letter)) return true;
    }
    return false;
  }
  const char first = take_letter(set);
  if (set.size() < 2 || set[0] != '-' || set[1] == ']') return first == letter;
  set.remove_prefix(1);
  return is_between(first, take_letter(set), letter);
}

/// Takes a set in brackets. Nothing if it is never closed: then the bracket stands for itself.
std::optional<bool> take_set(std::string_view& pattern, char letter) {
  std::string_view set = pattern.substr(1);
  const bool is_inverted = set.starts_with('!') || set.starts_with('^');
  set.remove_prefix(is_inverted ? 1 : 0);
  bool has_letter = false;
  for (bool is_first = true; !set.empty(); is_first = false) {
    if (set.front() == ']' && !is_first) {
      pattern = set.substr(1);
      return has_letter != is_inverted;
    }
    has_letter |= take_member(set, letter);
  }
  return std::nullopt;
}

/// Takes what stands for one character.
bool take_item(std::string_view& pattern, char letter) {
  if (pattern.empty() || pattern == "\\") return false;
  if (pattern.front() == '[') {
    if (const std::optional<bool> verdict = take_set(pattern, letter)) return *verdict;
  }
  const bool is_any = pattern.front() == '?';
  return take_letter(pattern) == letter || is_any;
}

}  // namespace

bool pattern_matches(std::string_view pattern, std::string_view text) noexcept {
  // Only the latest star ever has to take more of the text.
  std::optional<std::string_view> after_star;
  std::string_view untaken;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      after_star = pattern = pattern.substr(1);
      untaken = text;
    } else if (take_item(pattern, text.front())) {
      text.remove_prefix(1);
    } else if (after_star) {
      pattern = *after_star;
      text = untaken = untaken.substr(1);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

std::optional<std::string> literal_of(std::string_view pattern) {
  std::string text;
  while (!pattern.empty()) {
    if (pattern == "\\" || "*?["sv.find(pattern.front()) != std::string_view::npos) return std::nullopt;
    text += take_letter(pattern);
  }
  return text;
}

}  // namespace tracefold
