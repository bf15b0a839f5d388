// Tells the runtime which of the loaded libraries have hooks or annotations.
#pragma once

#include "runtime/session/loaded_code.hpp"

namespace tracefold {

LoadedCode look_at_loaded_code();

/// Has the filter and the journal look at the libraries that are new.
void notice_new_libraries() noexcept;

}  // namespace tracefold
