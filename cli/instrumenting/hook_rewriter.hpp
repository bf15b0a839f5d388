// Settles each function's hooks in the compiler's assembly, where all optimization is over.
#pragma once

#include <string>
#include <string_view>

namespace tracefold {
class Filter;
}

namespace tracefold::cli {

/// The section that names the functions whose hooks were taken out. It is not loaded at run time.
inline constexpr std::string_view kLeftOutSection = ".tracefold.left_out";

struct HookRewriting {
  bool adds_return_hooks = false;  ///< Clang writes the entry hook alone.
  bool leaves_trivial_out = true;
  const Filter* filter = nullptr;  ///< What it excludes is left out too.
};

/// Every function comes out with both hooks or neither. One that has no entry hook stays as it is.
std::string rewrite_hooks(std::string_view assembly, HookRewriting rewriting);

}  // namespace tracefold::cli
