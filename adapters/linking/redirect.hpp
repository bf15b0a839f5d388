// Corrects the references that the loader has resolved, where the order of its search gives the wrong
// function: one that passes Tracefold by, or Tracefold's where the program would have had another.
#pragma once

#include <optional>

#include "adapters/linking/elf_image.hpp"

namespace tracefold {

/// Goes through what is loaded now. Later libraries get their turn at the next dlsym.
void start_redirecting() noexcept;

bool was_redirected(const ElfImage& image);

/// The C library's.
using Dlsym = void*(void* handle, const char* name) noexcept;
Dlsym* real_dlsym() noexcept;
/// The function that Tracefold's export of that name stands in front of.
void* hidden_function(const char* name) noexcept;

/// What dlsym is to return, unless the C library may answer.
std::optional<void*> redirected_symbol(void* handle, const char* name) noexcept;

}  // namespace tracefold
