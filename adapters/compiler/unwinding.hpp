// An exception or a longjmp skips the exit hooks of the frames that it leaves. These hooks close them on
// time.
#pragma once

#include <optional>
#include <string_view>

#include "adapters/linking/elf_image.hpp"

namespace tracefold {

bool is_enter_hook(std::string_view name);
/// An enter hook, or a function that unwinding_hook_for() knows.
bool matters_to_unwinding(const char* name);

/// What instrumented code is to call in place of the function of that name.
std::optional<void*> unwinding_hook_for(std::string_view name, Images images);

}  // namespace tracefold
