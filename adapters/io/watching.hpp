// POSIX and stdio calls on the program's files.
#pragma once

namespace tracefold::io {

/// Before start_redirecting(). Does nothing unless the settings ask for it.
void start_watching_files() noexcept;

void offer_descriptor_calls();
void offer_posix_calls();
void offer_stdio_calls(bool may_gather);

}  // namespace tracefold::io
