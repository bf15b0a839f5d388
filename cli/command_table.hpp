// All that the program does. The help, the man pages and the shells' completions are made from this.
#pragma once

#include "cli/command.hpp"

namespace tracefold::cli {

inline constexpr const char* kProgramSummary =
    "Record MPI programs as profiles, traces or folded traces; explain, replay and compare them";

inline std::vector<Command> all_commands() {
  return {run_command(),     report_command(),  top_command(),       score_command(),
          info_command(),    dump_command(),    export_command(),    import_command(),
          replay_command(),  analyze_command(), calibrate_command(), predict_command(),
          compare_command(), scaling_command(), recover_command(),   config_command()};
}

/// What may stand before the compiler in `tracefold COMPILER ...`, besides Score-P's options.
inline std::vector<Option> compile_options() {
  return {{"--user", "", "Turn on Score-P's user macros"},
          {"--instrument-filter", "FILE", "Give no hooks to the functions that this filter excludes", true},
          {"--nocompiler", "", "Add no function hooks; record MPI calls and annotations only"},
          {"--dry-run", "", "Print the compiler's command line, and do not run it"},
          {"--verbose", "", "Print the compiler's command line, and run it"}};
}

}  // namespace tracefold::cli
