// A tiny folded trace can stand for more than any machine holds. These refuse such work before it starts.
#pragma once

#include <filesystem>

namespace tracefold {

/// Throws unless the file system of `place` has room for that many events, at the least that each takes.
void require_disk(const std::filesystem::path& place, double events, double bytes_each);

/// Throws unless the machine has that much memory; `what` names its use.
void require_memory(double bytes, const char* what);

}  // namespace tracefold
