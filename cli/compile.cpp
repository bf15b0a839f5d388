#include "cli/compile.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "cli/compiler_arguments.hpp"
#include "cli/installation.hpp"
#include "cli/process.hpp"
#include "model/error.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

using Words = std::vector<std::string>;

#if defined(__x86_64__)
constexpr bool kHasReturnHook = true;
#else
constexpr bool kHasReturnHook = false;
#endif

Words hook_options(const std::string& compiler, const CompilerRequest& request) {
  const std::string version = output_of({compiler, "--version"});
  const auto mentions = [&version](std::string_view text) { return version.find(text) != std::string::npos; };
  // After a tail call, the callee would seem to have been called by its caller's caller.
  Words options{"-fno-optimize-sibling-calls"};
  if (!request.has_debug_option) options.emplace_back("-g1");
  if (mentions("clang") || mentions("oneAPI")) {
    options.insert(options.end(), {"-finstrument-functions-after-inlining", "-fno-omit-frame-pointer",
                                   "-fdebug-info-for-profiling"});
    // They are unused when it only links or assembles, which -Werror must not turn into a failure.
    options.insert(options.begin(), "--start-no-unused-arguments");
    options.emplace_back("--end-no-unused-arguments");
  } else if (mentions("Free Software Foundation") && kHasReturnHook && !request.uses_intel_syntax) {
    // -fprofile is -pg without gprof's start-up code. The rest keep functions from being merged, split,
    // or absorbed by their only caller, any of which would make counts and names wrong.
    options.insert(options.end(),
                   {"-fprofile", "-mfentry", "-minstrument-return=call", "-fno-ipa-icf",
                    "-fno-partial-inlining", "-fkeep-static-functions", "-fno-inline-functions-called-once"});
  } else {
    options.insert(options.end(), {"-finstrument-functions", "-fno-omit-frame-pointer"});
  }
  return options;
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
  command.insert(command.end(), {"-DTRACEFOLD", "-I" + installed("include").string()});
  if (!request.generates_code) become(command);
  if (request.targets_32_bits) {
    say("warning: 32-bit code cannot be recorded, and is built without hooks");
    become(command);
  }
  if (request.links && request.links_statically) {
    if (request.is_build_system_probe) become(command);
    throw Error{"a statically linked program cannot be recorded; link without -static"};
  }
  // A build system's test programs get no hooks, so that running them records nothing.
  if (!request.is_build_system_probe)
    std::ranges::copy(hook_options(command.front(), request), std::back_inserter(command));
  if (request.links) {
    const Words options = link_options(request);
    command.insert(command.begin() + 1, options.begin(), options.end());
  }
  become(command);
}

}  // namespace tracefold::cli
