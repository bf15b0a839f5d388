// One call site often serves several neighbours, or grid levels, in turn.
#pragma once

#include <cstdint>
#include <span>

namespace tracefold::timestamps {

/// find_period() needs no longer sample than this.
inline constexpr std::size_t kPeriodSample = 1024;

/// Among how many series, at most `longest`, a context's numbers should take turns. `sample` holds
/// consecutive ones, and there are `count` in all.
std::uint32_t find_period(std::span<const std::uint64_t> sample, std::size_t count, std::size_t longest);

}  // namespace tracefold::timestamps
