// The function hook of Python 3.9 to 3.11: it stands around the evaluation of each frame (PEP 523).
// Unlike a profile function, it leaves the bytecode in between at its full speed.
#pragma once

namespace tracefold::python {

/// `minor` is the interpreter's version. False if this does not suit it.
bool prepare_frame_hook(long minor);
/// Puts it in or takes it out, as the threads now want it. Does nothing unless it is prepared.
void update_frame_hook();

}  // namespace tracefold::python
