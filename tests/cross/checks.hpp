#pragma once

/// Takes 20 ms or more, and leaves no event.
void sleep_unrecorded();

/// Runs `everything` on this thread, beside `work` on others, and checks what was recorded. Returns main's
/// status.
int run_checks(void (*everything)(), void* (*work)(void*));
