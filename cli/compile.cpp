#include "cli/compile.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cli/compiler_arguments.hpp"
#include "cli/installation.hpp"
#include "cli/instrumenting/assembler_handover.hpp"
#include "cli/instrumenting/hook_options.hpp"
#include "cli/process.hpp"
#include "model/error.hpp"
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

Words preprocessor_options() { return {"-DTRACEFOLD", "-I" + installed("include").string()}; }

[[noreturn]] void become_without_hooks(Words command) {
  std::ranges::copy(preprocessor_options(), std::back_inserter(command));
  become(command);
}

/// They are unused when Clang only links or assembles, which -Werror must not turn into a failure.
void allow_to_be_unused(Words& options) {
  options.insert(options.begin(), "--start-no-unused-arguments");
  options.emplace_back("--end-no-unused-arguments");
}

void add_compile_options(Words& command, const CompilerRequest& request) {
  // A build system's test programs get no hooks, so that running them records nothing.
  HookOptions options = request.is_build_system_probe
                            ? HookOptions{}
                            : choose_hook_options(command.front(), request, leaves_trivial_out());
  std::ranges::copy(preprocessor_options(), std::back_inserter(options.last));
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
          installed("lib")};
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

void compile(Words command) {
  const CompilerRequest request = read_compiler_arguments(std::span{command}.subspan(1));
  if (!request.has_input) become(command);
  if (!request.generates_code) become_without_hooks(command);
  if (request.targets_32_bits) {
    say("warning: 32-bit code cannot be recorded, and is built without hooks");
    become_without_hooks(command);
  }
  if (request.links && request.links_statically) {
    if (request.is_build_system_probe) become_without_hooks(command);
    throw Error{"a statically linked program cannot be recorded; link without -static"};
  }
  add_compile_options(command, request);
  if (request.links) {
    const Words options = link_options(request);
    command.insert(command.begin() + 1, options.begin(), options.end());
  }
  become(command);
}

}  // namespace tracefold::cli
