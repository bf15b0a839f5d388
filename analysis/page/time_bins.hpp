#pragma once

#include <algorithm>

#include "model/event.hpp"

namespace tracefold::page {

/// Equal bins from `from` on. Times are since the start of the run.
struct TimeBins {
  Nanoseconds from = 0;
  Nanoseconds width = 1;
  std::size_t count = 1;

  static TimeBins over(Nanoseconds from, Nanoseconds to, std::size_t most) {
    const Nanoseconds width = ((to - from) / most) + 1;
    return {from, width, ((to - from) / width) + 1};
  }

  [[nodiscard]] std::size_t index_of(Nanoseconds time) const {
    return std::min<std::size_t>((time - from) / width, count - 1);
  }

  /// Calls `take(bin, time)` for each bin that the span has time in.
  template <class Take>
  void spread(Nanoseconds start, Nanoseconds end, Take take) const {
    for (std::size_t bin = index_of(start); start < end; ++bin) {
      const Nanoseconds stop = bin + 1 == count ? end : std::min(end, from + (bin + 1) * width);
      take(bin, stop - start);
      start = stop;
    }
  }
};

}  // namespace tracefold::page
