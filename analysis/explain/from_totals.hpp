#pragma once

#include "analysis/explain/analysis.hpp"

namespace tracefold::explain {

/// What a file without timestamps can tell. `folded` is that file opened, if it is a folded trace.
Analysis analysis_from_totals(const RunFile& file, tfold::Reader* folded);

}  // namespace tracefold::explain
