// What the user's filter file leaves out. Drains ask once for each region that a thread meets, so these take
// no lock that the program might hold, and call nothing that might call the program's malloc.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "format/filter/filter.hpp"
#include "runtime/hooks/described_region.hpp"
#include "runtime/symbols/modules.hpp"

namespace tracefold {

/// `address` is the function's start, or up to 32 bytes into it. `latest` is the last unload before it ran,
/// which tells apart libraries that were loaded at one address in turn.
bool filter_excludes_function(std::uint64_t address, const Unload& latest) noexcept;
bool filter_excludes_user_region(std::string_view name) noexcept;
bool filter_excludes_described(const RegionDescription& region) noexcept;

// The rest prepares those answers. It reads files and may call malloc, so it is not for drains.

/// At most once in a process.
void use_filter(Filter filter);
/// Null without one.
const Filter* filter_in_use() noexcept;

/// Works out the exclusions of the modules that are new, among those with these load biases. Their functions
/// run no earlier than `now`.
void apply_filter_to_new_modules(std::span<const std::uint64_t> biases, Ticks now);

}  // namespace tracefold
