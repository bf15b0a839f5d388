#include <filesystem>
#include <iostream>

#include "cli/command_table.hpp"
#include "cli/compile.hpp"
#include "cli/scorep/commands.hpp"
#include "model/error.hpp"
#include "model/progress.hpp"
#include "runtime/messages.hpp"

namespace {

using namespace tracefold;
using namespace tracefold::cli;

int dispatch(std::vector<std::string> words) {
  constexpr std::string_view kWrapperPrefix = "tracefold-";
  const std::string own_name = std::filesystem::path{words.front()}.filename();
  if (own_name.starts_with(kWrapperPrefix) && is_compiler_name(own_name.substr(kWrapperPrefix.size()))) {
    words.front() = own_name.substr(kWrapperPrefix.size());
    compile(words);
  }
  words.erase(words.begin());
  if (is_scorep_command(own_name)) {
    words = run_as_scorep_command(own_name, std::move(words));
    if (words.empty()) return std::cout.flush() ? 0 : kBadInputStatus;
  }
  if (WrapperOptions first; !words.empty() && take_wrapper_option(words.front(), first)) {
    const WrapperOptions options = take_wrapper_options(words);
    if (!is_compiler_name(words.front())) throw Error{"'" + words.front() + "' is not a known compiler"};
    compile(words, options);
  }
  if (!words.empty() && is_compiler_name(words.front())) compile(words);

  Progress::show_on_terminal();
  const int status = run_command_line(all_commands(), words);
  if (!std::cout.flush()) throw system_failure("cannot write the output");
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    return dispatch({argv, argv + argc});
  } catch (const std::bad_alloc&) {
    say_once_per_job("there is not enough memory for this input");
    return kBadInputStatus;
  } catch (const std::exception& error) {
    std::cout.flush();
    say_once_per_job(error.what());
    return kBadInputStatus;
  }
}
