#pragma once

namespace tracefold {

/// Gives back to the system what this thread has freed, as far as that fills whole slabs. It takes
/// milliseconds, and one thread at a time may call it. Null in a build that uses the program's heap.
[[gnu::weak]] void trim_private_heap() noexcept;

/// For a thread that works on other threads' data all through the run. What it frees of theirs, and they of
/// its, goes back to the one that allocated it, so that memory does not drift to one side. Null as above.
[[gnu::weak]] void share_private_heap() noexcept;

}  // namespace tracefold
