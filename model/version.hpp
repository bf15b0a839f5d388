#pragma once

#include <string_view>

namespace tracefold {

inline constexpr std::string_view kTracefoldVersion = "0.1.0";

}  // namespace tracefold
