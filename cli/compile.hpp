// `tracefold mpicc ...` and `tracefold-mpicc ...`
#pragma once

#include <string>
#include <vector>

#include "cli/scorep/wrapper_options.hpp"

namespace tracefold::cli {

/// Whether `word` names a compiler or an MPI compiler wrapper, with any path, target prefix or version.
bool is_compiler_name(const std::string& word);

std::vector<std::string> preprocessor_options(const WrapperOptions& wrapper);

/// Becomes the compiler that `command` names, with the options that instrument and link.
[[noreturn]] void compile(std::vector<std::string> command, WrapperOptions wrapper = {});

}  // namespace tracefold::cli
