#include "cli/instrumenting/hook_options.hpp"

#include <algorithm>

#include "cli/compiler_words.hpp"
#include "cli/installation.hpp"
#include "cli/instrumenting/assembler_handover.hpp"
#include "cli/process.hpp"

namespace tracefold::cli {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string answer_of(const std::string& compiler, const CompilerRequest& request,
                      const std::string& question) {
  Words command{compiler};
  append(command, request.toolchain_options);
  command.push_back(question);
  return output_of(command);
}

std::string target_in(const std::string& clang_version) {
  constexpr std::string_view kHeading = "\nTarget: ";
  const std::size_t start = clang_version.find(kHeading);
  return start == std::string::npos ? "" : first_line(clang_version.substr(start + kHeading.size()));
}

bool has_patchable_hooks(const std::string& target) {
  return target.starts_with("x86_64") && mentions(target, "linux") && !target.ends_with("x32");
}

std::string stand_in_option() { return "-B" + installed(kStandInAssembler).parent_path().string() + "/"; }

void add_gcc_stand_in(HookOptions& options, const std::string& compiler, const CompilerRequest& request) {
  const std::string assembler = first_line(answer_of(compiler, request, "-print-prog-name=as"));
  if (assembler.empty()) return;
  options.first = {stand_in_option()};
  options.assembler = {assembler};
}

void add_gcc_hooks(HookOptions& options) {
  // -fprofile is -pg without gprof's start-up code.
  append(options.last, {"-fprofile", "-mfentry", "-minstrument-return=call"});
  // These keep functions from being merged, split, or absorbed by their only caller, any of which would make
  // counts and names wrong.
  append(options.last, {"-fno-ipa-icf", "-fno-partial-inlining", "-fkeep-static-functions",
                        "-fno-inline-functions-called-once"});
}

bool clang_can_use_stand_in(const CompilerRequest& request) {
  return request.has_c_source && !request.has_assembly_source && !request.has_other_source &&
         !request.uses_intel_syntax && !request.offloads && !request.rules_out_added_return_hooks;
}

void add_clang_hooks(HookOptions& options, const std::string& target, const CompilerRequest& request,
                     bool leaves_trivial_out) {
  options.first = {stand_in_option()};
  // The driver's own -pg would bring frame pointers and gprof's start-up code. Only comments mark tail calls.
  append(options.last, {"-Xclang", "-pg", "-Xclang", "-mfentry", "-fno-integrated-as", "-fverbose-asm",
                        "-Wa," + std::string{kAddReturnHooks}});
  if (!leaves_trivial_out) options.last.push_back("-Wa," + std::string{kKeepTrivialHooks});
  // Clang would hold these back from an assembler that it does not know to be its own.
  append(options.first, {"-faddrsig", "-fdwarf-directory-asm", "-fbinutils-version=2.36"});
  options.assembler = {"--target=" + target, "-c", "-Qunused-arguments"};
  append(options.assembler, request.assembler_options);
  // It would warn about its own compiler's output, in which only some files have checksums.
  append(options.assembler, {"-fintegrated-as", "-Wa,--no-warn", "-x", "assembler"});
}

}  // namespace

HookOptions choose_hook_options(const std::string& compiler, const CompilerRequest& request,
                                bool leaves_trivial_out, bool has_filter) {
  if (std::ranges::count(request.toolchain_options, stand_in_option()) > 0) return {.is_nested = true};
  // After a tail call, the callee would seem to have been called by its caller's caller.
  HookOptions options{.last = {"-fno-optimize-sibling-calls"}};
  if (!request.has_debug_option) options.last.emplace_back("-g1");
  const std::string version = answer_of(compiler, request, "--version");
  if (mentions(version, "clang") || mentions(version, "oneAPI")) {
    const std::string target = target_in(version);
    if (!mentions(version, "oneAPI") && clang_can_use_stand_in(request) && has_patchable_hooks(target)) {
      add_clang_hooks(options, target, request, leaves_trivial_out);
    } else {
      append(options.last,
             {request.profiles_for_gprof ? "-finstrument-functions" : "-finstrument-functions-after-inlining",
              "-fno-omit-frame-pointer"});
    }
    options.last.emplace_back("-fdebug-info-for-profiling");
    options.warns_if_unused = true;
  } else if (mentions(version, "Free Software Foundation") && !request.uses_intel_syntax &&
             !request.rules_out_fentry &&
             has_patchable_hooks(first_line(answer_of(compiler, request, "-dumpmachine")))) {
    add_gcc_hooks(options);
    if ((leaves_trivial_out || has_filter) && !request.has_assembly_source && !request.offloads)
      add_gcc_stand_in(options, compiler, request);
  } else {
    append(options.last, {"-finstrument-functions", "-fno-omit-frame-pointer"});
  }
  return options;
}

}  // namespace tracefold::cli
