#include "cli/scorep/wrapper_options.hpp"

#include <algorithm>

#include "model/support/error.hpp"
#include "model/support/text.hpp"

namespace tracefold::cli {
namespace {

constexpr std::string_view kFilterOption = "--instrument-filter";

// Each of these also has a form with "no" in front.
constexpr std::string_view kUnrecordedSources = "memory cuda hip opencl openacc kokkos";
constexpr std::string_view kAutomaticSources = "preprocess openmp pomp opari pdt mpi online-access";

/// What these choose is found out when the program runs, or has no counterpart.
constexpr std::string_view kIdleOptions =
    "--keep-files --static --dynamic --no-as-needed --disable-preprocessing --serial --mutex --opari --pdt";

bool is_listed(std::string_view word, std::string_view list) {
  return std::ranges::count(split_list(list, ' '), word) > 0;
}

void check_choice(const std::string& option, std::string_view value, std::string_view choices) {
  if (!is_listed(value.substr(0, value.find(':')), choices))
    throw Error{option + " is not valid; use " + joined(split_list(choices, ' '), ", ")};
}

bool take_switch(const std::string& word, WrapperOptions& options) {
  if (!word.starts_with("--")) return false;
  const bool is_on = !word.starts_with("--no");
  const std::string name = word.substr(is_on ? 2 : 4);
  if (name == "compiler") {
    options.hooks_functions = is_on;
  } else if (name == "user") {
    options.enables_user_macros = is_on;
  } else if (is_listed(name, kUnrecordedSources)) {
    std::erase(options.unmet, "--" + name);
    if (is_on) options.unmet.push_back(word);
  } else {
    return is_listed(name, kAutomaticSources);
  }
  return true;
}

Error unknown_wrapper_option(const std::string& word) {
  std::vector<std::string> known = split_list(kIdleOptions, ' ');
  known.insert(known.end(), {"--compiler", "--nocompiler", "--user", "--nouser", "--mpp", "--thread", "--io",
                             "--dry-run", "--verbose", std::string{kFilterOption}});
  return Error{word + " is not an option of the compiler wrapper; did you mean " +
               nearest_word(word.substr(0, word.find('=')), known) + "?"};
}

}  // namespace

bool take_wrapper_option(const std::string& word, WrapperOptions& options) {
  const std::string name = word.substr(0, word.find('='));
  const std::string value = word.substr(std::min(name.size() + 1, word.size()));
  if (name == kFilterOption) {
    if (value.empty()) throw Error{name + " needs a file, as in " + name + "=my.filter"};
    options.filters.push_back(value);
  } else if (name == "--mpp") {
    check_choice(word, value, "mpi shmem none");
    if (value == "shmem") options.unmet.push_back(word);
  } else if (name == "--thread") {
    check_choice(word, value, "omp pthread none");
  } else if (name == "--io") {
    if (!value.empty()) check_choice(word, value.substr(value.find(':') + 1), "posix none");
  } else if (name == "--libwrap") {
    options.unmet.push_back(word);
  } else if (word == "--dry-run") {
    options.shows_command = true;
    options.runs_command = false;
  } else if (word == "-v" || name == "--verbose") {
    options.shows_command |= value != "0";
  } else {
    return is_listed(name, kIdleOptions) || take_switch(word, options);
  }
  return true;
}

WrapperOptions take_wrapper_options(std::vector<std::string>& words) {
  WrapperOptions options;
  for (; !words.empty() && words.front().starts_with('-'); words.erase(words.begin())) {
    if (!take_wrapper_option(words.front(), options)) throw unknown_wrapper_option(words.front());
  }
  if (words.empty())
    throw Error{"the compiler is missing; it follows the wrapper's options, as in --user mpicc"};
  return options;
}

void take_filters_among(std::vector<std::string>& arguments, WrapperOptions& options) {
  std::erase_if(arguments, [&options](const std::string& word) {
    return word.starts_with(kFilterOption) && take_wrapper_option(word, options);
  });
}

}  // namespace tracefold::cli
