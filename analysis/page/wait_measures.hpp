#pragma once

#include "analysis/page/measures.hpp"
#include "analysis/waits/search.hpp"

namespace tracefold::page {

/// The waits, delay costs and critical path, on the paths of `tree`. Those that are all 0 are left out.
/// Everything comes from one file, and `outcome` must outlive the result.
std::vector<Measure> wait_measures(const Definitions& definitions, const waits::Outcome& outcome,
                                   const CallTree& tree);

}  // namespace tracefold::page
