// A file holds its events in parts, each a folded trace. Most have one, for all locations.
#pragma once

#include "compression/folded_trace.hpp"
#include "format/tfold/sections.hpp"
#include "format/tfold/statistics_codec.hpp"
#include "model/definitions.hpp"
#include "model/timing_mode.hpp"

namespace tracefold::tfold {

/// Seals the trace, and gives its two sections.
Bytes part_sections(FoldedTrace trace, const Definitions& definitions, TimingMode timing, bool is_only_part);

class Part {
 public:
  /// Reads no more than who is in it. `for_free` adds to its allowance.
  Part(const Section& graph, const Section& statistics, std::size_t locations, std::uint64_t for_free);

  /// Their events are 0 if they are counted from the loops.
  [[nodiscard]] const std::vector<FoldedTrace::Member>& members() const { return head_.members; }
  [[nodiscard]] StatisticsForm form() const { return form_; }
  [[nodiscard]] FoldedTrace decode(const Definitions& definitions) const;

 private:
  FoldedTrace head_;
  StatisticsForm form_;
  ByteSpan graph_;
  Section statistics_;
  Allowance allowance_{0};
};

}  // namespace tracefold::tfold
