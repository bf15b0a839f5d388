#include "cli/instrumenting/assembler_handover.hpp"

#include <cstdlib>

#include "model/error.hpp"

namespace tracefold::cli {
namespace {

/// One variable for each word needs no quoting, and meets no limit on the length of one.
std::string variable_for(std::size_t word) { return "_TRACEFOLD_ASSEMBLER_" + std::to_string(word); }

}  // namespace

void hand_over_assembler(const std::vector<std::string>& command) {
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (setenv(variable_for(i).c_str(), command[i].c_str(), 1) != 0)
      throw system_failure("cannot set " + variable_for(i));
  }
  unsetenv(variable_for(command.size()).c_str());
}

std::vector<std::string> handed_over_assembler() {
  std::vector<std::string> command;
  while (const char* word = std::getenv(variable_for(command.size()).c_str())) command.emplace_back(word);
  return command;
}

}  // namespace tracefold::cli
