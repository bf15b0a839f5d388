#pragma once

#include <string>

#include "model/call_tree.hpp"
#include "model/definitions.hpp"

namespace tracefold::cube {

/// The text of anchor.xml.
std::string anchor_for(const Definitions& definitions, const CallTree& tree);

}  // namespace tracefold::cube
