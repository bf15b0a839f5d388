// The compiler wrapper's own options, which are those of Score-P's.
#pragma once

#include <string>
#include <vector>

namespace tracefold::cli {

struct WrapperOptions {
  bool hooks_functions = true;
  bool enables_user_macros = false;
  std::vector<std::string> filters;  ///< Paths, whose rules apply in this order.
  bool shows_command = false;
  bool runs_command = true;
  std::vector<std::string> unmet;  ///< Options that ask for something that is not recorded.
};

/// False if `word` is no such option. Throws for one with a bad value.
bool take_wrapper_option(const std::string& word, WrapperOptions& options);

/// Takes the options off the front of `words`. Throws for one that is unknown.
WrapperOptions take_wrapper_options(std::vector<std::string>& words);

/// Takes each --instrument-filter out of a compiler's arguments, where a build system's flags can put it.
void take_filters_among(std::vector<std::string>& arguments, WrapperOptions& options);

}  // namespace tracefold::cli
