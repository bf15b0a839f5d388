#include "cli/scorep/commands.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "cli/compile.hpp"
#include "cli/compiler_arguments.hpp"
#include "cli/installation.hpp"
#include "cli/process.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "model/version.hpp"

namespace tracefold::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kScorepUsage = R"(Usage: scorep [OPTION...] COMPILER [ARGUMENT...]
Tracefold's compiler wrapper, under the name of Score-P's.

  --user, --nouser          Whether the macros of <scorep/SCOREP_User.h> record. They do not by default.
  --compiler, --nocompiler  Whether functions get hooks. They do by default.
  --instrument-filter=FILE  Gives no hooks to the functions that this filter file excludes.
  --dry-run                 Prints the compiler's command, and does not run it.
  -v, --verbose[=N]         Prints it, and runs it.

Score-P's other options are accepted. MPI, threads and I/O are found when the program runs.
)";

constexpr std::string_view kScorepConfigUsage = R"(Usage: scorep-config [OPTION...] QUESTION
Prints what a build without the wrapper needs for annotations and MPI calls.

  --cppflags, --cflags, --cxxflags, --fflags   Options for compiling. With --user, the macros record.
  --ldflags, --libs                            Options for linking.
  --prefix, --version
)";

Words words_of_variable(const char* name) {
  const char* value = std::getenv(name);
  std::istringstream text{value != nullptr ? value : ""};
  return shell_words(text);
}

/// True if it has answered.
bool answer_about_itself(const Words& arguments, std::string_view usage) {
  for (const std::string& word : arguments) {
    if (!word.starts_with('-')) return false;
    if (word != "--version" && word != "--help" && word != "-h") continue;
    if (word == "--version") {
      std::cout << "Tracefold " << kTracefoldVersion << '\n';
    } else {
      std::cout << usage;
    }
    return true;
  }
  return false;
}

[[noreturn]] void wrap_as_scorep(Words words) {
  const WrapperOptions options = take_wrapper_options(words);
  compile(std::move(words), options);
}

[[noreturn]] void wrap_one_compiler(const std::string& compiler, Words arguments) {
  const Words state = words_of_variable("SCOREP_WRAPPER");
  if (state.size() == 1 && lower_case(state.front()) == "off") {
    arguments.insert(arguments.begin(), compiler);
    become(arguments);
  }
  Words words = words_of_variable("SCOREP_WRAPPER_INSTRUMENTER_FLAGS");
  words.push_back(compiler);
  std::ranges::copy(words_of_variable("SCOREP_WRAPPER_COMPILER_FLAGS"), std::back_inserter(words));
  words.insert(words.end(), arguments.begin(), arguments.end());
  // The compiler may be a script that runs another of these wrappers.
  setenv("SCOREP_WRAPPER", "off", 1);
  wrap_as_scorep(std::move(words));
}

void print_build_options(const Words& arguments) {
  WrapperOptions options;
  Words questions;
  for (const std::string& word : arguments) {
    if (!take_wrapper_option(word, options)) questions.push_back(word);
  }
  if (questions.empty()) throw Error{"scorep-config needs a question, such as --cflags; see --help"};
  Words answer;
  for (const std::string& question : questions) {
    if (question.starts_with("--cppflags") || question == "--cflags" || question == "--cxxflags" ||
        question == "--fflags") {
      std::ranges::copy(preprocessor_options(options), std::back_inserter(answer));
    } else if (question == "--ldflags") {
      answer.push_back("-L" + installed("lib/tracefold/stub").string());
      answer.push_back("-Wl,-rpath," + installed(kRuntimeFolder).string());
    } else if (question == "--libs") {
      answer.emplace_back("-Wl,--push-state,--no-as-needed -ltracefold -Wl,--pop-state");
    } else if (question == "--prefix") {
      answer.push_back(installed("lib").parent_path());
    } else {
      throw Error{"scorep-config has no answer to " + question + "; see --help"};
    }
  }
  std::cout << joined(answer, " ") << '\n';
}

Words score_arguments(const Words& arguments) {
  Words words{"score"};
  for (const std::string& word : arguments) {
    if (word == "-r") {
      words.emplace_back("--top=0");
    } else if (word == "-f") {
      words.emplace_back("--filter");
    } else if (word == "-g") {
      words.insert(words.end(), {"-o", "initial_scorep.filter"});
    } else if (word != "-m") {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace

Words run_as_scorep_command(const std::string& name, Words arguments) {
  if (name == "scorep-score") return score_arguments(arguments);
  if (name == "scorep-info") return {"config"};
  if (name == "scorep-config") {
    if (!answer_about_itself(arguments, kScorepConfigUsage)) print_build_options(arguments);
    return {};
  }
  if (name != "scorep") wrap_one_compiler(name.substr(name.find('-') + 1), std::move(arguments));
  if (!answer_about_itself(arguments, kScorepUsage)) wrap_as_scorep(std::move(arguments));
  return {};
}

}  // namespace tracefold::cli
