#pragma once

#include <span>
#include <string>

namespace tracefold::cli {

/// What a compiler's command line asks for, response files included.
struct CompilerRequest {
  bool has_input = false;
  bool generates_code = true;  ///< False if it only preprocesses or checks.
  bool links = true;
  bool links_statically = false;
  bool has_debug_option = false;
  bool targets_32_bits = false;
  bool uses_intel_syntax = false;  ///< GCC writes its call of __fentry__ in the other one regardless.
  bool is_build_system_probe = false;
};

CompilerRequest read_compiler_arguments(std::span<const std::string> arguments);

}  // namespace tracefold::cli
