#pragma once

#include "model/support/heap_trim.hpp"

namespace tracefold {

/// For a thread that works on other threads' data all through the run. What it frees of theirs, and they of
/// its, goes back to the one that allocated it, so that memory does not drift to one side. Null in a build
/// that uses the program's heap.
[[gnu::weak]] void share_private_heap() noexcept;
/// Before such a thread sleeps or ends: trims its heap, and leaves it to whichever thread trims, until it
/// shares it again.
[[gnu::weak]] void leave_private_heap() noexcept;

/// Those two, for as long as such a thread is awake.
struct HeapSharing {
  HeapSharing() {
    if (share_private_heap != nullptr) share_private_heap();
  }
  HeapSharing(const HeapSharing&) = delete;
  HeapSharing& operator=(const HeapSharing&) = delete;
  ~HeapSharing() {
    if (leave_private_heap != nullptr) leave_private_heap();
  }
};

}  // namespace tracefold
