// Groups the threads that are in the same place.
#pragma once

#include "analysis/hangs/hang_report.hpp"
#include "analysis/hangs/scene.hpp"

namespace tracefold::hang {

std::vector<HangReport::Place> places_in(const Scene& scene);

}  // namespace tracefold::hang
