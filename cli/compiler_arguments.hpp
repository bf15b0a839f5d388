#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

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
  bool profiles_for_gprof =
      false;                      ///< Clang's call of mcount takes the place of an entry hook after inlining.
  bool rules_out_fentry = false;  ///< With GCC, its hooks would fire beside others, or not at all.
  bool is_build_system_probe = false;

  bool has_c_source = false;  ///< C or C++.
  bool has_assembly_source = false;
  bool has_other_source = false;  ///< Fortran, CUDA, LLVM bitcode and the like.
  bool has_fortran_source = false;
  bool enables_user_macros = false;
  bool offloads = false;
  /// Clang would not assemble its code here, or would shape or hook its returns in another way.
  bool rules_out_added_return_hooks = false;

  std::vector<std::string> toolchain_options;  ///< Those that choose the target and the assembler.
  std::vector<std::string> assembler_options;  ///< Those that Clang's own assembler heeds, as it needs them.
};

/// Words part at white space; quotes and backslashes work as in a shell, but for a backslash in single
/// quotes.
std::vector<std::string> shell_words(std::istream& text);

CompilerRequest read_compiler_arguments(std::span<const std::string> arguments);

}  // namespace tracefold::cli
