// What interrupts and a hypervisor take from a node's cores, from /proc/stat.
#pragma once

#include <optional>
#include <string_view>

#include "model/metrics.hpp"

namespace tracefold::os {

/// Since the node was started, from the first line of that file. `span` is the time of the reading.
std::optional<NodeLoad> node_load_in(std::string_view stat, std::uint64_t ticks_per_second);
std::optional<NodeLoad> node_load_now();
NodeLoad load_between(const NodeLoad& earlier, const NodeLoad& later);

}  // namespace tracefold::os
