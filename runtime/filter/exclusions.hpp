// What the user's filter file leaves out. Drains ask once for each region that a thread meets, so these take
// no lock that the program might hold, and call nothing that might call the program's malloc.
#pragma once

#include <cstdint>
#include <string_view>

namespace tracefold {

/// `address` is the function's start, or up to 32 bytes into it.
bool filter_excludes_function(std::uint64_t address) noexcept;
bool filter_excludes_user_region(std::string_view name) noexcept;

}  // namespace tracefold
