// Adapters that need another library are loaded only when a run uses them.
#pragma once

#include <string>

namespace tracefold {

/// Loads tracefold/NAME.so from beside this library and returns its `entry` symbol. Throws on failure.
void* load_plugin(const std::string& name, const char* entry);

}  // namespace tracefold
