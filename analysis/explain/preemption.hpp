// Ranks that were slow because something else had their cores, from what TRACEFOLD_OS records.
#pragma once

#include "analysis/explain/analysis.hpp"
#include "analysis/report/report.hpp"

namespace tracefold::explain {

/// Adds the finding, and takes the waiting that it explains out of the others. `source` is read again, but
/// only for the ranks that were preempted much.
void find_preemption(Analysis& analysis, EventSource& source);
/// Without timestamps, and so with an estimate of the waiting.
void find_preemption(Analysis& analysis, const Report& report);

}  // namespace tracefold::explain
