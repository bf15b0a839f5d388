#include "replay/pacer.hpp"

#include <algorithm>

namespace tracefold::replay {

std::int64_t Pacer::time_to_look_at_clock() {
  constexpr int kLooks = 32;
  std::int64_t quickest = INT64_MAX;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const std::int64_t first = now();
    std::int64_t last = first;
    for (int look = 0; look < kLooks; ++look) last = now();
    quickest = std::min(quickest, last - first);
  }
  return quickest / kLooks;
}

void Pacer::start() {
  look_at_clock();
  planned_ = due_ = start_ = latest_;
  in_mpi_ = 0;
}

void Pacer::wait_out(std::int64_t duration) {
  begin_call();
  while (now() < latest_ + duration - cost_of_looking_) {
  }
  end_call();
}

}  // namespace tracefold::replay
