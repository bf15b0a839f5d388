#pragma once

#include "cli/command.hpp"

namespace tracefold::cli {

/// `report --html`
int report_page(const Arguments& arguments);

}  // namespace tracefold::cli
