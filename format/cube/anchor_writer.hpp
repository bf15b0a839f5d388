#pragma once

#include <string>

#include "format/cube/layout.hpp"
#include "model/call_tree.hpp"
#include "model/definitions.hpp"

namespace tracefold::cube {

/// The text of anchor.xml.
std::string anchor_for(const Definitions& definitions, const CallTree& tree, std::span<const Metric> metrics);

}  // namespace tracefold::cube
