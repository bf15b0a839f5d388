// What the wrapper tells the stand-in assembler, through the compiler that runs between them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracefold::cli {

inline constexpr std::string_view kStandInAssembler = "lib/tracefold/assembler/as";

// Clang's compilations carry these. Any other assembler refuses them, so entry hooks never go out alone.
// GCC's carry none, since its link-time optimizer drops all assembler options if objects differ in them.
inline constexpr std::string_view kAddReturnHooks = "--tracefold-add-return-hooks";
inline constexpr std::string_view kKeepTrivialHooks = "--tracefold-keep-trivial-hooks";

/// Puts the command into the environment, where it stays out of the keys of compiler caches.
void hand_over_assembler(const std::vector<std::string>& command);
/// Empty if there is none.
std::vector<std::string> handed_over_assembler();

/// For --instrument-filter. It goes the same way.
struct FilterHandover {
  std::vector<std::string> paths;
  bool leaves_trivial_out = true;  ///< GCC's assembler is otherwise not stood in for unless this holds.
};
void hand_over_filter(const FilterHandover& filter);
FilterHandover handed_over_filter();

}  // namespace tracefold::cli
