#include "cli/instrumenting/assembler_handover.hpp"

#include <cstdlib>

#include "model/support/error.hpp"

namespace tracefold::cli {
namespace {

constexpr std::string_view kAssemblerList = "_TRACEFOLD_ASSEMBLER_";
constexpr std::string_view kFilterList = "_TRACEFOLD_INSTRUMENT_FILTER_";
constexpr std::string_view kKeepList = "_TRACEFOLD_KEEP_TRIVIAL_";

/// One variable for each word needs no quoting, and meets no limit on the length of one.
std::string variable_for(std::string_view list, std::size_t word) {
  return std::string{list} + std::to_string(word);
}

void hand_over_list(std::string_view list, const std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (setenv(variable_for(list, i).c_str(), words[i].c_str(), 1) != 0)
      throw system_failure("cannot set " + variable_for(list, i));
  }
  unsetenv(variable_for(list, words.size()).c_str());
}

std::vector<std::string> handed_over_list(std::string_view list) {
  std::vector<std::string> words;
  while (const char* word = std::getenv(variable_for(list, words.size()).c_str())) words.emplace_back(word);
  return words;
}

}  // namespace

void hand_over_assembler(const std::vector<std::string>& command) { hand_over_list(kAssemblerList, command); }

std::vector<std::string> handed_over_assembler() { return handed_over_list(kAssemblerList); }

void hand_over_filter(const FilterHandover& filter) {
  hand_over_list(kFilterList, filter.paths);
  hand_over_list(kKeepList, std::vector<std::string>(filter.leaves_trivial_out ? 0 : 1, "on"));
}

FilterHandover handed_over_filter() {
  return {handed_over_list(kFilterList), handed_over_list(kKeepList).empty()};
}

}  // namespace tracefold::cli
