#pragma once

#include "compression/folded_trace.hpp"
#include "format/tfold/numbers.hpp"

namespace tracefold::tfold {

/// Codes all of a histogram but its count. The means of its bins are rounded; the rest is exact.
class HistogramCodec {
 public:
  explicit HistogramCodec(const FoldedTrace& trace) : trace_{trace} {}

  /// `hint` tells apart edges whose deltas are of different kinds.
  void put(NumberSink& out, const Histogram& histogram, std::uint64_t hint);
  Histogram get(NumberSource& in, std::uint64_t count, std::uint64_t hint);

 private:
  void put_holder(NumberSink& out, std::uint32_t location, std::size_t extreme);
  std::uint32_t get_holder(NumberSource& in, std::size_t extreme);

  const FoldedTrace& trace_;
  std::uint64_t holder_ = 0;  ///< The member that was named last.
};

}  // namespace tracefold::tfold
