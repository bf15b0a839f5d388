// The histograms and totals of a folded trace.
#pragma once

#include "compression/folded_trace.hpp"
#include "format/tfold/allowance.hpp"
#include "format/tfold/numbers.hpp"

namespace tracefold::tfold {

struct StatisticsForm {
  /// Whether events and samples go uncounted, because a reader can count them from the loops.
  bool is_counted_from_loops = false;
  /// If not, each node has its total time, and the histograms are to be rebuilt from the timestamps.
  bool has_histograms = true;
};

/// Whether counting from the loops is possible and quick.
bool can_be_counted_from_loops(const FoldedTrace& trace);

void encode_statistics(NumberSink& out, const FoldedTrace& trace, StatisticsForm form);
/// `trace` has its graph. Sets its members' events too if they are counted from the loops.
void decode_statistics(ByteSpan bytes, StatisticsForm form, std::size_t counter_count, FoldedTrace& trace,
                       Allowance& allowance);

}  // namespace tracefold::tfold
