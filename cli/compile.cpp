#include "cli/compile.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>

#include "cli/compiler_arguments.hpp"
#include "cli/installation.hpp"
#include "cli/instrumenting/assembler_handover.hpp"
#include "cli/instrumenting/compile_filter.hpp"
#include "cli/instrumenting/hook_options.hpp"
#include "cli/process.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "runtime/messages.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli {
namespace {

using Words = std::vector<std::string>;

/// The other settings are for the run, and a bad one must not stop a build.
bool leaves_trivial_out() {
  const char* value = std::getenv("TRACEFOLD_THROTTLE");
  const std::string entry = std::string{"TRACEFOLD_THROTTLE="} + (value != nullptr ? value : "");
  return load_settings(std::array<const char*, 2>{entry.c_str(), nullptr}.data()).throttles;
}

std::string shell_quoted(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  std::string text = "'";
  for (const char letter : word) letter == '\'' ? text += R"('\'')" : text += letter;
  return text + "'";
}

[[noreturn]] void run_compiler(const Words& command, const WrapperOptions& wrapper) {
  if (wrapper.shows_command) {
    Words shown(command.size());
    std::ranges::transform(command, shown.begin(), shell_quoted);
    // The compiler may write its output to stdout.
    (wrapper.runs_command ? std::cerr : std::cout) << joined(shown, " ") << '\n' << std::flush;
  }
  if (!wrapper.runs_command) std::exit(0);
  become(command);
}

[[noreturn]] void become_without_hooks(Words command, const WrapperOptions& wrapper) {
  std::ranges::copy(preprocessor_options(wrapper), std::back_inserter(command));
  run_compiler(command, wrapper);
}

/// Stops the build at a bad file, and makes the paths hold wherever the assembler runs.
void check_filters(WrapperOptions& wrapper) {
  const std::string warning = read_compile_filter(wrapper.filters).warning();
  if (!warning.empty()) say("warning: " + warning);
  for (std::string& path : wrapper.filters) path = std::filesystem::absolute(path);
}

void apply_filters(const HookOptions& options, const CompilerRequest& request,
                   const WrapperOptions& wrapper) {
  if (wrapper.filters.empty() || options.is_nested) return;
  hand_over_filter({wrapper.filters, leaves_trivial_out()});
  if (options.assembler.empty() && (request.has_c_source || request.has_other_source))
    say("warning: --instrument-filter has no effect with this compiler and these options; give the file as "
        "TRACEFOLD_FILTER when the program runs");
}

/// Score-P's macros put the file's path into the line, which may then be too long for the standard.
void allow_long_fortran_lines(Words& command) {
  if (output_of({command.front(), "--version"}).find("GNU Fortran") != std::string::npos)
    command.insert(command.begin() + 1, "-ffree-line-length-none");
}

/// They are unused when Clang only links or assembles, which -Werror must not turn into a failure.
void allow_to_be_unused(Words& options) {
  options.insert(options.begin(), "--start-no-unused-arguments");
  options.emplace_back("--end-no-unused-arguments");
}

void add_compile_options(Words& command, const CompilerRequest& request, const WrapperOptions& wrapper) {
  // A build system's test programs get no hooks, so that running them records nothing.
  HookOptions options;
  if (!request.is_build_system_probe && wrapper.hooks_functions) {
    options = choose_hook_options(command.front(), request, leaves_trivial_out(), !wrapper.filters.empty());
    apply_filters(options, request, wrapper);
  }
  std::ranges::copy(preprocessor_options(wrapper), std::back_inserter(options.last));
  if (options.warns_if_unused) {
    allow_to_be_unused(options.first);
    allow_to_be_unused(options.last);
  }

  command.insert(command.begin() + 1, options.first.begin(), options.first.end());
  command.insert(command.end(), options.last.begin(), options.last.end());
  if (!options.assembler.empty()) hand_over_assembler(options.assembler);
}

/// These go first, so that the library comes before MPI's in the program's list.
Words link_options(const CompilerRequest& request) {
  return {request.is_build_system_probe ? "-Wl,--push-state,--as-needed" : "-Wl,--push-state,--no-as-needed",
          installed("lib/tracefold/stub/libtracefold.so"),
          "-Wl,--pop-state",
          "-Xlinker",
          "-rpath",
          "-Xlinker",
          installed(kRuntimeFolder)};
}

}  // namespace

bool is_compiler_name(const std::string& word) {
  const std::string name = std::filesystem::path{word}.filename();
  constexpr const char* kPattern =
      "?(*-)?(mpi|h5|h5p|nv|cray|amd|arm|pg)?(i)"
      "@(cc|c++|cxx|cx|cpx|cpc|gcc|g++|gxx|clang|clang++|?(g)fortran|flang|fort|ftn|fc|fx|f77|f90|f95)?([-._]"
      "*)";
  return fnmatch(kPattern, name.c_str(), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

Words preprocessor_options(const WrapperOptions& wrapper) {
  Words options{"-DTRACEFOLD", "-I" + installed(kIncludeFolder).string()};
  if (wrapper.enables_user_macros) options.emplace_back("-DSCOREP_USER_ENABLE");
  return options;
}

void compile(Words command, WrapperOptions wrapper) {
  take_filters_among(command, wrapper);
  check_filters(wrapper);
  const CompilerRequest request = read_compiler_arguments(std::span{command}.subspan(1));
  if (!request.has_input) run_compiler(command, wrapper);
  if (request.has_fortran_source && (wrapper.enables_user_macros || request.enables_user_macros))
    allow_long_fortran_lines(command);
  if (!request.generates_code) become_without_hooks(command, wrapper);
  if (request.targets_32_bits) {
    say("warning: 32-bit code cannot be recorded, and is built without hooks");
    become_without_hooks(command, wrapper);
  }
  if (request.links && request.links_statically) {
    if (request.is_build_system_probe) become_without_hooks(command, wrapper);
    throw Error{"a statically linked program cannot be recorded; link without -static"};
  }
  add_compile_options(command, request, wrapper);
  if (request.links && !request.is_build_system_probe && !wrapper.unmet.empty())
    say("warning: Tracefold does not record what " + joined(wrapper.unmet, " and ") + " would add");
  if (request.links) {
    const Words options = link_options(request);
    command.insert(command.begin() + 1, options.begin(), options.end());
  }
  run_compiler(command, wrapper);
}

}  // namespace tracefold::cli
