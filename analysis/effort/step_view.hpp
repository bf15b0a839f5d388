// One region step by step, as text.
#pragma once

#include "analysis/effort/effort.hpp"

namespace tracefold::effort {

/// Mean, maximum and imbalance for a few stretches of steps.
void write_step_table(std::ostream& out, const Effort& effort, const Effort::Region& region);

/// A character for each rank and step, or for groups of them.
void write_step_map(std::ostream& out, const Effort& effort, const Effort::Region& region);
void write_map_legend(std::ostream& out, const Effort& effort);

}  // namespace tracefold::effort
