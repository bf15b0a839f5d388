#include "runtime/filter/exclusions.hpp"

namespace tracefold {

bool filter_excludes_function(std::uint64_t /*address*/) noexcept { return false; }
bool filter_excludes_user_region(std::string_view /*name*/) noexcept { return false; }

}  // namespace tracefold
