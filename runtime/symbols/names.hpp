// From a linker's symbol to the name that the programmer wrote.
#pragma once

#include <string>
#include <string_view>

namespace tracefold {

/// Drops ".constprop.0", ".isra.0" and the like, so that a function's copies count as that function.
/// The body of an OpenMP construct is no such copy, and keeps its suffix.
std::string without_clone_suffix(std::string_view symbol);

/// `fortran_name` is the name in the debug information of a Fortran procedure, or else empty.
std::string source_name(const std::string& symbol, const std::string& fortran_name);

}  // namespace tracefold
