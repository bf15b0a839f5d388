// Numbers for people to read.
#pragma once

#include <cstdint>
#include <string>

namespace tracefold {

/// "1.23 ms"
std::string duration_text(double seconds);
/// "45.6 KiB"
std::string size_text(std::uint64_t bytes);
/// "1,234,567"
std::string count_text(std::uint64_t count);

}  // namespace tracefold
