#pragma once

#include "model/heap_trim.hpp"

namespace tracefold {

/// For a thread that works on other threads' data all through the run. What it frees of theirs, and they of
/// its, goes back to the one that allocated it, so that memory does not drift to one side. Null in a build
/// that uses the program's heap.
[[gnu::weak]] void share_private_heap() noexcept;
/// Before such a thread ends: leaves its heap to whichever thread trims.
[[gnu::weak]] void leave_private_heap() noexcept;

}  // namespace tracefold
