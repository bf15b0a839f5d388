#pragma once

namespace tracefold {

/// Gives back to the system what this thread has freed, as far as that fills whole slabs. It takes
/// milliseconds, and one thread at a time may call it. Null in a build that uses the program's heap.
[[gnu::weak]] void trim_private_heap() noexcept;

}  // namespace tracefold
