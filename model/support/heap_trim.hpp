#pragma once

namespace tracefold {

/// Gives back to the system what this thread has freed, as far as that fills whole slabs. It takes
/// milliseconds, and one thread at a time may call it. Null in a build that uses the program's heap.
[[gnu::weak]] void trim_private_heap() noexcept;

/// Between two stages of the final write, since the second could reuse few of the first one's blocks.
inline void release_freed_memory() {
  if (trim_private_heap != nullptr) trim_private_heap();
}

}  // namespace tracefold
