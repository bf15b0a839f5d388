#pragma once

#include <string_view>

namespace tracefold::pthreads {

/// Null if the function has none.
void* wrapper_of(std::string_view name);

/// The calls of the main thread, and of threads that are recorded already, count. With `by_locking`, a mutex
/// is reason enough to record the main thread; otherwise it has to start a thread.
void admit_main_thread(bool by_locking);

}  // namespace tracefold::pthreads
