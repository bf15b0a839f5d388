// Which hooks a compiler can give, and the options that ask for them.
#pragma once

#include <string>
#include <vector>

#include "cli/compiler_arguments.hpp"

namespace tracefold::cli {

struct HookOptions {
  std::vector<std::string> first;  ///< Before the user's options, to be searched before them.
  std::vector<std::string> last;   ///< After the user's, to overrule them.
  /// What the stand-in assembler is to run, if it takes part. For Clang, the arguments alone.
  std::vector<std::string> assembler;
  bool is_nested = false;        ///< In another wrapper, which has seen to everything.
  bool warns_if_unused = false;  ///< As Clang does of options that its input has no need for.
};

/// Asks `compiler` what it is and what it compiles for.
HookOptions choose_hook_options(const std::string& compiler, const CompilerRequest& request,
                                bool leaves_trivial_out, bool has_filter = false);

}  // namespace tracefold::cli
