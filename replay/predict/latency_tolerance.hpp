#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace tracefold::predict {

/// For each of the rising `slowdowns`, the added latency at which the run takes that share longer than
/// `time`. Nothing where no latency up to `time` itself does. `time_with` is costly, so it is asked a few
/// times in all; `crossings` is a guess at how many latencies lie on the critical path.
std::vector<std::optional<double>> latencies_that_cost(std::span<const double> slowdowns, double time,
                                                       double crossings,
                                                       const std::function<double(double)>& time_with);

}  // namespace tracefold::predict
