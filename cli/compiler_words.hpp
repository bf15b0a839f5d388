// Questions about the words of compilers: their options, answers and assembly.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace tracefold::cli {

inline bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> beginnings) {
  return std::ranges::any_of(beginnings, [word](std::string_view each) { return word.starts_with(each); });
}

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace tracefold::cli
