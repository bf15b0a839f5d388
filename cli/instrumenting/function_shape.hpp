// What a function's final instructions say about the hooks that it can have.
#pragma once

#include <span>

#include "cli/instrumenting/assembly_line.hpp"

namespace tracefold::cli {

/// From a function's label to its `.size`, which takes in any `.cold` part.
using FunctionLines = std::span<const AssemblyLine>;

inline constexpr int kMostTrivialInstructions = 40;

/// Whether it calls nothing and is sure to end within a few nanoseconds, far less than its hooks would take.
/// The body of an OpenMP construct counts too.
bool is_trivial(FunctionLines function);

/// A return, or a jump to another function as Clang marks it.
bool leaves_function(const AssemblyLine& line);

/// Whether a hook can go before each way out.
bool can_take_return_hooks(FunctionLines function);

}  // namespace tracefold::cli
