// The files in assets/ as one page, which embed.cmake makes. The run's data goes between the two parts.
#pragma once

#include <string_view>

namespace tracefold::page {

extern const std::string_view kPageBeforeData;
extern const std::string_view kPageAfterData;

}  // namespace tracefold::page
