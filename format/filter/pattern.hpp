// Shell wildcards, as fnmatch reads them with no flags in the C locale. Unlike fnmatch, this neither
// allocates nor depends on the program's locale, so a drain may use it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracefold {

bool pattern_matches(std::string_view pattern, std::string_view text) noexcept;

/// The one text that the pattern matches, if it has no wildcard.
std::optional<std::string> literal_of(std::string_view pattern);

}  // namespace tracefold
